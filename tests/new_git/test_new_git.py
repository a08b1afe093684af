"""What only a recent git can do."""

import pytest

from tests.support.api import COMMIT_ALL
from tests.support.repos import Repo


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path.resolve() / "app", options=["--ref-format=reftable"])


def test_a_hook_in_the_settings_runs_unless_hooks_are_skipped(project, repo):
    task = project.run("@write a.txt a")
    repo.git("config", "hook.my.lint.command", "echo Not like that; false")
    for event in ("pre-commit", "commit-msg"):
        repo.git("config", "--add", "hook.my.lint.event", event)
    assert "Not like that" in task.refusal("merge")["message"]
    project.edit(skipGitHooks=True)
    task.post("merge")


@pytest.mark.parametrize("command", ["cherry-pick", "revert"])
def test_an_unfinished_operation_is_seen_in_a_reftable(project, repo, command):
    task = project.run("@write a.txt a")
    for text in ("one\n", "two\n", "three\n"):
        repo.commit({"README.md": text})
    repo.git(command, "HEAD^", check=False)
    assert f"A {command} is in progress" in task.refusal("merge")["message"]


def test_a_stash_that_is_taken_from_a_reftable_can_be_put_back(project, repo):
    repo.write({"README.md": "precious\n"})
    repo.git("stash")
    before, task = repo.git("stash", "list"), project.run("@run git stash pop")
    task.post(f"shared-changes/{task.get('shared-changes')['changes'][0]['id']}/put-back")
    assert repo.git("stash", "list") == before


@pytest.mark.parametrize(("saved", "restored"), [("reftable", "files"), ("files", "reftable")])
def test_the_trash_comes_back_to_a_clone_that_stores_refs_the_other_way(
    instance, elsewhere, tmp_path, saved, restored
):
    repo = Repo.create(tmp_path.resolve() / "app", options=[f"--ref-format={saved}"])
    task = instance.start().add_project(repo).run("@write a.txt a")
    task.delete()
    assert instance.run("backup", tmp_path / "backup").returncode == 0
    repo.git("clone", f"--ref-format={restored}", ".", "../clone")
    move = f"--map={repo.path}={repo.path.parent / 'clone'}"
    assert elsewhere.run("restore", tmp_path / "backup", move).returncode == 0
    task.api = elsewhere.start()
    assert task.post("restore").changed == {"a.txt": "added"}


def test_an_agent_moves_only_its_own_branch_in_a_reftable(project, repo):
    other, before = project.run(), repo.tip()
    refs = ("refs/heads/main", f"refs/heads/{other['branch']}", "refs/orchestrator/x")
    moves = "; ".join(f"git update-ref {ref} HEAD" for ref in refs)
    task = project.run(f"@write a.txt a\n{COMMIT_ALL}\n@run {moves}")
    assert task.worktree.git("log", "-1", "--format=%s") == "All"
    assert [repo.git("for-each-ref", "--format=%(objectname)", ref) for ref in refs] == [
        before,
        before,
        "",
    ]
