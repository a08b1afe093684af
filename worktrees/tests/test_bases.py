import pytest

from tasks.models import Task
from tests.support.api import HOLD
from worktrees import remote


def test_a_task_starts_from_the_remote_when_that_is_ahead(project, repo, origin):
    before, theirs = repo.state(), origin.gains({"theirs.txt": "x"})
    task = project.run("@write a.txt a")
    assert (task.worktree.tip(), task.changed) == (theirs, {"a.txt": "added"})
    assert repo.state() == before


def test_a_task_starts_from_the_local_base_when_that_is_ahead(project, repo, origin):
    mine = repo.commit({"mine.txt": "x"})
    task = project.run()
    assert (task.worktree.tip(), task.texts("notice")) == (mine, [])


@pytest.mark.parametrize("lands_by", ["merge", "pull_request"])
def test_when_they_have_diverged_it_starts_where_it_will_land_and_says_so(
    project, repo, origin, lands_by
):
    tips = {
        "merge": repo.commit({"mine.txt": "x"}),
        "pull_request": origin.gains({"theirs.txt": "x"}),
    }
    task = project.edit(landsBy=lands_by).run()
    assert (task.worktree.tip(), task.changed) == (tips[lands_by], {})
    assert "have diverged" in task.texts("notice")[0]


def test_a_remote_that_does_not_answer_holds_up_only_the_first_task(
    project, repo, origin, tmp_path, monkeypatch
):
    monkeypatch.setattr(remote, "FETCH_SECONDS", 0.5)
    repo.git("config", "remote.origin.uploadpack", f"echo >> {tmp_path}/tries; sleep 300 #")
    for task in (project.run(), project.run()):
        assert task.outcomes == ["ok"]
        assert "as it was last fetched" in task.texts("notice")[0]
    assert (tmp_path / "tries").read_text() == "\n"


@pytest.mark.parametrize("diverge", [False, True])
def test_a_squash_does_not_swallow_the_remotes_commits(project, repo, origin, diverge):
    theirs = origin.gains({"theirs.txt": "x"})
    task = project.edit(mergeStyle="squash").run("@write a.txt a")
    if diverge:
        repo.commit({"mine.txt": "x"})
    task.post("merge")
    assert repo.git("show", "--format=", "--name-only") == "a.txt"
    assert theirs in repo.git("rev-list", "main")
    assert (repo.status(), task.changed, origin.bare.tip("main")) == ("", {}, theirs)


def test_a_task_has_a_base_of_its_own_and_can_be_retargeted(project, repo):
    repo.git("switch", "-c", "release")
    repo.commit({"release.txt": "x"})
    task = project.run("@write a.txt a", baseBranch="release")
    assert task.changed == {"a.txt": "added"}
    assert task.edit(baseBranch="main").changed == {"a.txt": "added", "release.txt": "added"}
    task.edit(baseBranch="release").post("merge")
    assert (repo.read("a.txt"), repo.git("ls-tree", "--name-only", "main")) == ("a\n", "README.md")


def test_a_task_whose_own_base_is_gone_does_not_land_on_another(project, repo, browser_client):
    repo.git("branch", "feature")
    task = project.run("@write a.txt a", baseBranch="feature")
    repo.git("branch", "-m", "feature", "renamed")
    assert task.refusal("merge")["code"] == "no_base_branch"
    assert 'value="feature" selected' in browser_client.get(f"/tasks/{task.id}/edit").text
    task.edit(baseBranch="renamed").post("merge")
    assert repo.git("show", "renamed:a.txt") == "a"


@pytest.mark.parametrize(
    ("style", "rewrite"),
    [
        ("squash", "pull --rebase"),
        ("squash", "commit --amend -m Better"),
        ("merge", "pull --rebase"),
    ],
)
def test_landed_work_stays_landed_when_the_base_is_rewritten(project, repo, origin, style, rewrite):
    task = project.edit(mergeStyle=style).run("@write a.txt one")
    task.worktree.commit({"a.txt": "one\n"})
    task.post("merge")
    origin.gains({"b.txt": "b"})
    repo.git(*rewrite.split())
    assert task.changed == {}
    task.send("@write a.txt two").settled().post("merge")
    assert repo.read("a.txt") == "two\n"


def test_landing_on_another_tasks_branch_waits_for_its_turn_and_tells_its_agent(project):
    owner = project.start(HOLD).wrote("started")
    task = project.run("@write a.txt a", baseBranch=owner["branch"], title="Part")
    assert task.refusal("merge")["code"] == "base_busy"
    owner.release().settled()
    epoch = Task.objects.get(pk=owner.id).checkout.content_epoch
    assert task.refusal("merge", tree="0" * 40)["code"] == "tree_changed"
    assert Task.objects.get(pk=owner.id).checkout.content_epoch == epoch
    task.post("merge")
    assert owner.worktree.read("a.txt") == "a\n"
    assert owner.texts("notice") == ["“Part” was merged into this task's branch."]
