import pytest

from tasks.models import Turn
from tests.support.api import HOLD
from worktrees import checkpoints, staging
from worktrees.models import Checkpoint


def files(task):
    return task.worktree.state()[0]


def test_a_checkpoint_has_untracked_files_and_touches_neither_index_nor_branch(project, repo):
    task = project.run(
        "@write staged.txt 1\n@run git add staged.txt\n@write staged.txt 2\n@write new.txt x"
    )
    assert (task.worktree.status(), task.worktree.tip()) == (
        "AM staged.txt\n?? new.txt",
        repo.tip(),
    )
    commit = Turn.objects.get().after.commit
    repo.git("gc", "--prune=now")
    assert [repo.git("show", f"{commit}:{name}") for name in ("staged.txt", "new.txt")] == [
        "2",
        "x",
    ]


def test_rewind_goes_to_any_turn_tells_the_agent_and_can_be_undone(project, repo):
    repo.commit({".gitignore": "*.db\n"})
    task = project.run("@write a.txt one\n@write dir/b.txt b")
    first = files(task)
    task.send(
        "@run rm -r dir; echo f > dir; chmod +x a.txt; git add -A; "
        "git commit -m Two\n@write c.txt c"
    ).settled()
    task.worktree.write({"by-hand.txt": "mine", "app.db": "ignored"})
    latest = files(task)
    assert files(task.rewind(1)) == first | {"app.db": b"ignored"}
    assert task.changed == {"a.txt": "added", "dir/b.txt": "added"}
    assert files(task.undo()) == latest
    assert task.rewind(1, before=True).changed == {}
    task.send("Go on").settled()
    assert "The files were put back as they were before turn 1." in Turn.objects.last().prompt


def test_a_rewind_past_a_sync_does_not_undo_the_bases_work(project, repo):
    task = project.run("@write a.txt a")
    repo.commit({"theirs.txt": "x"})
    assert task.post("sync").rewind(1).changed == {"a.txt": "added"}
    assert (task.undo().worktree.read("theirs.txt"), task.changed) == ("x", {"a.txt": "added"})
    task.rewind(1).post("merge")
    assert repo.read("theirs.txt") == "x"


@pytest.fixture
def resolved(project, repo):
    """Its second turn has resolved a sync's conflict, and has not committed."""
    task = project.run("@write README.md ours")
    repo.commit({"README.md": "theirs\n", "theirs.txt": "t"})
    return task.post("sync").send("@write README.md both").settled()


@pytest.mark.parametrize("syncs_again", [False, True])
def test_a_rewind_to_the_turn_that_resolved_a_sync_keeps_the_sync(resolved, repo, syncs_again):
    resolved.post("sync").send("@write bad.txt b").settled()
    if syncs_again:
        repo.commit({"later.txt": "l"})
        resolved.post("sync")
    assert resolved.rewind(2).changed == {"README.md": "modified"}
    resolved.post("merge")
    assert repo.read("README.md") == "both\n"


def test_a_rewind_out_of_a_sync_is_undone_back_into_it(resolved, repo):
    assert resolved.rewind(1).worktree.read("README.md") == "ours\n"
    assert resolved.changed == resolved.undo().changed == {"README.md": "modified"}
    resolved.post("merge")
    assert repo.read("README.md") == "both\n"


def test_a_sync_that_a_rewind_has_reopened_has_its_conflicts_and_can_be_aborted(resolved):
    before = resolved.worktree.status()
    assert resolved.rewind(1).undo().worktree.status() == before
    assert resolved.post("sync/abort").changed == {"README.md": "modified"}


def test_a_reopened_sync_deletes_nothing_outside_a_sparse_checkout(project, repo):
    repo.commit({"in/a": "a", "out/b": "b"})
    repo.git("sparse-checkout", "set", "in")
    task = project.run("@write README.md ours")
    repo.git("sparse-checkout", "add", "out")
    repo.commit({"README.md": "theirs\n", "out/new": "n"})
    task.post("sync").send("@write README.md both").settled()
    assert task.rewind(1).undo().changed == {"README.md": "modified"}


def test_a_rewind_past_a_landing_shows_as_taking_that_work_back(project):
    task = project.run("@write a.txt a").send("@write b.txt b").settled().post("merge")
    assert task.rewind(1).changed == {"b.txt": "deleted"}


def test_a_rewind_never_overwrites_an_ignored_file(project):
    task = (
        project.run("@write notes.txt one")
        .send("@write .gitignore notes.txt\n@write notes.txt two")
        .settled()
    )
    error = task.refusal("rewind", turnId=Turn.objects.first().pk)
    assert (error["code"], task.worktree.read("notes.txt")) == ("files_in_the_way", "two\n")


def test_a_file_over_the_limit_is_left_out_and_left_alone(project, monkeypatch):
    monkeypatch.setattr(staging, "CHECKPOINT_FILE_BYTES", 10)
    task = project.run().send("@write big.txt far too large\n@write a.txt a").settled()
    assert Turn.objects.last().after.left_out == ["big.txt"]
    assert task.rewind(1).changed == {"big.txt": "added"}


def test_only_the_latest_checkpoints_are_kept(project, repo, monkeypatch):
    monkeypatch.setattr(checkpoints, "MOST_PER_CHECKOUT", 2)
    task = project.run("@write a.txt 1").send("@write a.txt 2").send("@write a.txt 3").settled()
    assert (
        Checkpoint.objects.count()
        == len(repo.git("for-each-ref", "refs/orchestrator").splitlines())
        == 2
    )
    assert task.refusal("rewind", turnId=Turn.objects.first().pk)["code"] == "no_checkpoint"


def test_rewind_is_refused_during_a_turn_and_for_another_tasks_turn(project):
    other = project.run()
    task = project.run().send(HOLD).wrote("started")
    assert (
        task.refusal("rewind", turnId=task.get("turns")["turns"][0]["id"])["code"] == "turn_running"
    )
    other.refusal("rewind", 404, turnId=Turn.objects.last().pk)


def test_undoing_a_rewind_keeps_the_files_that_are_ignored_again(project):
    task = project.run("@write .gitignore *.db\n@write app.db data")
    assert task.rewind(1, before=True).undo().worktree.read("app.db") == "data\n"
