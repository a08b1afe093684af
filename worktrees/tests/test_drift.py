"""Git and the rows, set apart by an agent, the person or a tool."""

import shutil

import pytest

COMMIT = "@write a.txt a\n@run git add -A && git commit -m A"


@pytest.fixture
def project(project):
    """With full access, since the sandbox would prevent much of this."""
    return project.loosen(sandbox=False)


@pytest.mark.parametrize("switch", ["switch -c other", "switch --detach"])
def test_work_on_another_branch_is_adopted_and_lands_as_shown(project, repo, switch):
    task = project.run(f"@run git {switch}\n{COMMIT}")
    assert "The worktree had moved to" in task.texts("notice")[0]
    assert task.worktree.git("branch", "--show-current") == task["branch"]
    shown = task.get("diff")["tree"]
    task.post("merge", tree=shown)
    assert repo.tip("main^{tree}") == shown


def test_a_switch_that_leaves_commits_behind_is_shown_and_refused_until_adopted(project, repo):
    task = project.run(f"{COMMIT}\n@run git switch -c other main\n@write b.txt b")
    left = repo.tip(task["branch"])
    assert (task.get("diff")["drift"], task.changed) == ("other", {"b.txt": "added"})
    assert task.refusal("merge")["code"] == "branch_drift"
    task.post("repair").post("merge")
    assert repo.git("ls-files").split() == ["README.md", "b.txt"]
    assert left in repo.git("rev-list", "--glob=refs/orchestrator")


def test_a_deleted_folder_comes_back_and_undo_returns_its_uncommitted_work(project):
    task = project.run(f"{COMMIT}\n@write b.txt b")
    path = task.worktree.path
    shutil.rmtree(path)
    assert task.changed == task.send("Again").settled().changed == {"a.txt": "added"}
    assert (task.undo().changed, task.worktree.path) == ({"a.txt": "added", "b.txt": "added"}, path)


@pytest.mark.parametrize("harm", ["link", "registration", "branch", "index"])
def test_damage_to_gits_records_is_repaired_without_touching_a_file(project, repo, harm):
    task = project.run(f"{COMMIT}\n@write b.txt b")
    [registration] = repo.path.glob(".git/worktrees/*")
    {
        "link": (task.worktree.path / ".git").unlink,
        "registration": lambda: shutil.rmtree(registration),
        "branch": lambda: repo.git("update-ref", "-d", f"refs/heads/{task['branch']}"),
        "index": (registration / "index").unlink,
    }[harm]()
    assert task.api.request("GET", f"{task.path}/diff").status_code in (200, 409)
    assert task.send("Again").settled().outcomes == ["ok", "ok"]
    assert task.worktree.status() == "?? b.txt"
    assert task.changed == {"a.txt": "added", "b.txt": "added"}


def test_tasks_follow_a_repository_that_was_moved(project, repo):
    task = project.run("@write a.txt a")
    moved = repo.path.rename(repo.path.with_name("moved"))
    assert task.send("Again").settled().get("turns")["turns"][1]["failure"] == "repository_missing"
    project.edit(path=str(moved))
    task.post("merge")
    assert (moved / "a.txt").exists()


def test_a_project_cannot_be_pointed_at_another_repository(project, api, tmp_path, repo):
    project.run()
    other = type(repo).create(tmp_path / "other", files={"other.txt": "x"})
    assert (
        api.refusal("PATCH", project.path, {"path": str(other.path)})["code"]
        == "repository_present"
    )


def test_no_agent_runs_in_a_worktree_that_was_made_a_repository_of_its_own(project):
    task = project.run("@write work.txt kept\n@run rm .git && git init")
    assert task.send("@run touch ran").settled().outcomes == ["ok", "failed"]
    assert not (task.worktree.path / "ran").exists()
