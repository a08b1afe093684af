"""The person's checkout is theirs."""

import threading

import pytest
from django.db import connection

from landing import actions
from landing.models import Route
from tasks.models import Task
from tests.support.repos import Repo


@pytest.fixture
def dirty(repo):
    repo.commit({"staged.txt": "1\n", "unstaged.txt": "1\n", ".gitignore": ".env\n"})
    repo.write(
        {"staged.txt": "2\r\n", "unstaged.txt": "2", "untracked.txt": "mine", ".env": "KEY=1"}
    )
    repo.git("add", "staged.txt")
    repo.git("config", "merge.autoStash", "true")
    repo.git("config", "branch.main.mergeOptions", "--squash")
    return repo


def test_unrelated_edits_neither_block_a_merge_nor_change(project, dirty):
    files, status = dirty.state()[0], dirty.status()
    task = project.run("@write new.txt x").post("merge")
    assert dirty.state()[0] == files | {"new.txt": b"x\n"}
    assert dirty.status() == status
    assert dirty.git("stash", "list") == ""
    assert len(task.outcomes) == 1  # the server merged; no agent was asked to


@pytest.mark.parametrize("name", ["untracked.txt", "unstaged.txt", "staged.txt", ".env"])
def test_a_merge_that_would_overwrite_a_file_is_refused_and_names_it(project, dirty, name):
    project.edit(copyPatterns="")
    task = project.run(f"@write {name} theirs\n@write other.txt x\n@run git add --force {name}")
    before = dirty.state()
    error = task.refusal("merge")
    assert (error["code"], f": {name}." in error["message"]) == ("checkout_in_the_way", True)
    assert dirty.state() == before


@pytest.fixture
def rival(repo):
    """A branch that conflicts with main."""
    repo.git("switch", "-c", "rival")
    repo.commit({"README.md": "rival\n"})
    repo.git("switch", "main")
    repo.commit({"README.md": "main\n"})


def test_the_persons_own_half_resolved_merge_is_untouched(project, repo, rival):
    task = project.run("@write new.txt x")
    repo.git("merge", "rival", check=False)
    repo.write({"README.md": "resolved\n"})
    repo.git("add", "README.md")
    before = repo.state()
    assert f"A merge is in progress on main in {repo.path}" in task.refusal("merge")["message"]
    assert repo.state() == before
    assert repo.tip("MERGE_HEAD") == repo.tip("rival")


@pytest.mark.parametrize("linked", [False, True])
@pytest.mark.parametrize(
    "command",
    [("rebase", "rival"), ("cherry-pick", "rival"), ("bisect", "start", "HEAD", "HEAD~3")],
)
def test_any_unfinished_operation_on_the_base_refuses(project, repo, rival, command, linked):
    task = project.run("@write new.txt x")
    repo.commit({"b.txt": "b"})
    before, busy = repo.commit({"c.txt": "c"}), repo
    if linked:
        repo.git("switch", "--detach")
        repo.git("worktree", "add", "../second", "main")
        busy = Repo(repo.path.parent / "second")
    busy.git(*command, check=False)
    assert (
        f"A {command[0]} is in progress on main in {busy.path}." in task.refusal("merge")["message"]
    )
    assert repo.tip("main") == before


def test_a_base_that_is_not_checked_out_moves_alone(project, dirty):
    task = project.run("@write new.txt x")
    dirty.git("switch", "-c", "mine")
    dirty.git("tag", "main")
    before = dirty.state()
    task.post("merge")
    assert dirty.git("show", "refs/heads/main:new.txt") == "x"
    assert dirty.state() == before


def test_a_base_checked_out_in_another_worktree_gets_the_files(project, repo):
    task = project.run("@write new.txt x")
    repo.git("switch", "--detach")
    repo.git("worktree", "add", "../second", "main")
    task.post("merge")
    second = Repo(repo.path.parent / "second")
    assert (second.read("new.txt"), second.status()) == ("x\n", "")


@pytest.mark.parametrize("lock", ["refs/heads/main.lock", "HEAD.lock", "index.lock"])
def test_a_stale_lock_is_a_visible_failure_that_changes_nothing(project, dirty, lock):
    task = project.run("@write new.txt x")
    before = dirty.state()
    (dirty.path / ".git" / lock).touch()
    assert lock in task.refusal("merge")["message"]
    assert dirty.state() == before
    assert (dirty.path / ".git" / lock).exists()
    assert task["mergedAt"] is None


def test_a_hook_that_refuses_the_new_tip_leaves_the_files_as_they_were(project, dirty):
    task = project.run("@write new.txt x")
    refuse_moves = """[ "$1" = prepared ] || exit 0
    while read old new ref; do
      if [ $ref = refs/heads/main ] && git cat-file -e $new:new.txt; then exit 1; fi
    done"""
    dirty.hook("reference-transaction", refuse_moves)
    before = dirty.state()
    assert task.refusal("merge")["code"] == "merge_failed"
    assert dirty.state() == before


def test_a_commit_made_during_the_merge_is_not_lost(project, repo):
    task = project.run("@write new.txt x\n@run git add -A && git commit -m Mine")
    sneak = f"unset GIT_DIR GIT_INDEX_FILE; git -C {repo.path} commit -n --allow-empty -m Meanwhile"
    project.loosen(sandbox=False)  # the hook stands for the person
    repo.hook("commit-msg", sneak)
    assert task.refusal("merge")["code"] == "base_moved"
    assert (repo.git("log", "-1", "--format=%s"), repo.status()) == ("Meanwhile", "")


def test_merges_at_the_same_moment_all_land(project, repo):
    for number in range(4):
        project.run(f"@write {number}.txt x")

    def merge(task):
        actions.land(task, Route.MERGE)
        connection.close()

    threads = [threading.Thread(target=merge, args=[task]) for task in Task.objects.all()]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert repo.git("ls-files").split() == ["0.txt", "1.txt", "2.txt", "3.txt", "README.md"]
    assert repo.status() == ""


def test_a_merge_that_fails_halfway_through_the_files_takes_them_back(project, dirty):
    dirty.git("commit", "-m", "Staged")
    dirty.commit({"a.txt": "old\n", "gone.txt": "x\n", ".gitattributes": "*.bin filter=large\n"})
    task = project.run(
        "@write a.txt new\n@write b/new.txt x\n@write m.bin x\n@write z.txt x\n@run rm gone.txt"
    )
    for setting in (("clean", "cat"), ("smudge", "false"), ("required", "true")):
        dirty.git("config", f"filter.large.{setting[0]}", setting[1])
    before, status = dirty.state(), dirty.status()
    assert task.refusal("merge")["code"] == "merge_failed"
    assert (dirty.state(), dirty.status()) == (before, status)
    assert not (dirty.path / "b").exists()
    dirty.git("config", "filter.large.smudge", "cat")
    task.post("merge")


def test_the_persons_own_copy_of_a_change_is_not_taken_for_a_leftover(project, repo):
    task = project.run("@write README.md same\n@write new.txt same")
    repo.write({"README.md": "same\n", "new.txt": "same\n"})
    before = repo.state()
    assert task.refusal("merge")["code"] == "checkout_in_the_way"
    assert repo.state() == before


def test_a_refused_merge_leaves_a_sparse_checkout_sparse(project, repo):
    repo.commit({"in/a": "a", "out/b": "b"})
    task = project.run("@write in/a A\n@write out/b B")
    repo.git("sparse-checkout", "set", "in")
    repo.write({"in/a": "mine"})
    before = repo.state(), repo.git("ls-files", "-t")
    assert task.refusal("merge")["code"] == "checkout_in_the_way"
    assert (repo.state(), repo.git("ls-files", "-t")) == before
