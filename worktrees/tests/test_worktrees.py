import pytest

from tests.support.jobs import sweep_storage
from tests.support.repos import Repo
from worktrees.models import Checkout, CheckoutState


@pytest.mark.parametrize(
    ("title", "slug"),
    [
        ("Fix the Café’s log-in!", "fix-the-cafes-log-in"),
        ("日本語", "task"),
        ("--force ../../x.lock", "force-xlock"),
        (
            "one two three four five six seven eight nine ten",
            "one-two-three-four-five-six-seven-eight",
        ),
    ],
)
def test_the_branch_is_named_after_the_task(project, title, slug):
    task = project.run(title=title)
    assert (
        task["branch"] == task.worktree.git("branch", "--show-current") == f"orch/{task.id}-{slug}"
    )


def test_a_branch_of_that_name_is_not_taken_over(project, repo):
    task = project.create(title="Fix")
    repo.git("branch", f"orch/{task.id}-fix")
    assert task.send().settled()["branch"] == f"orch/{task.id}-fix-2"


def test_a_task_starts_from_the_base_and_leaves_the_checkout_alone(project, repo, home):
    repo.git("switch", "-c", "mine")
    repo.commit({"mine.txt": "x"})
    repo.write({"README.md": "edited"})
    before = repo.state()
    task = project.run("@write new.txt x")
    assert task.worktree.path.is_relative_to(home.worktrees)
    assert task.worktree.tip() == repo.tip("main")
    assert repo.state() == before


def test_no_agent_runs_when_the_worktree_cannot_be_made(project, repo, home, tmp_path):
    home.worktrees.write_text("a file, so that not even root can make a folder here")
    task = project.run(f"@run touch {tmp_path}/ran here")
    home.worktrees.unlink()
    assert (task.outcomes, task["worktree"]) == (["failed"], None)
    assert "worktree could not be made" in task.texts("error")[0]
    assert not (tmp_path / "ran").exists()
    assert repo.status() == ""
    assert task.post("retry").settled().changed == {"here": "added"}


def test_a_half_made_worktree_is_rebuilt(project):
    task = project.run()
    (task.worktree.path / "README.md").unlink()
    Checkout.objects.update(state=CheckoutState.DISPOSABLE)
    assert task.send("Again").settled().changed == {}


@pytest.mark.parametrize("sweeps", [False, True])
def test_a_worktree_that_an_older_database_does_not_know_of_is_kept(project, sweeps):
    task = project.run("@write unsaved.txt u")
    Checkout.objects.update(state=CheckoutState.ABSENT)
    sweep_storage() if sweeps else task.send("Again").settled()
    assert task.changed == {"unsaved.txt": "added"}


def test_a_repository_with_no_commits_is_offered_an_empty_one(
    api, browser_client, worker, tmp_path
):
    repo = Repo.create(tmp_path / "new", branch="trunk", files={})
    repo.write({".env": "SECRET=dummy", "staged.txt": "x"})
    repo.git("add", "staged.txt")
    project = api.add_project(repo)
    task = project.run("@write a.txt a")
    assert "no commits yet" in task.texts("error")[0]
    for page in (f"/projects/{project.id}", f"/tasks/{task.id}"):
        assert "Make an empty first commit" in browser_client.get(page).text

    browser_client.post(f"/projects/{project.id}/first-commit")
    assert repo.git("ls-tree", "-r", "trunk") == ""
    task.post("retry").settled().post("merge")
    assert repo.git("ls-tree", "-r", "--name-only", "trunk") == "a.txt"
    assert repo.status() == "A  staged.txt\n?? .env"


def test_a_branch_called_orch_is_no_obstacle(project, repo):
    repo.git("branch", "orch")
    task = project.run(title="Fix")
    assert (task.outcomes, task["branch"]) == (["ok"], f"orch-tasks/{task.id}-fix")
