from datetime import timedelta

import pytest
from django.utils import timezone

from tasks.models import Task
from tests.support.jobs import sweep_storage
from worktrees.models import WorktreePreferences

COMMIT = "@write a.txt a\n@run git add -A && git commit -m A"


def sweep_a_month_later():
    Task.objects.update(active_at=timezone.now() - timedelta(days=30))
    sweep_storage()


def test_nothing_is_reclaimed_by_default(project):
    task = project.run(COMMIT).post("merge")
    sweep_a_month_later()
    assert task.worktree.path.exists()


def test_the_sweep_skips_unsaved_work_and_says_why(project, repo, browser_client):
    WorktreePreferences.objects.create(pk=1, reclaim_after_days=7)
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": "KEY=1"})
    saved, unsaved, edited = (
        project.run(COMMIT),
        project.run("@write b.txt b"),
        project.run("@write .env KEY=2"),
    )
    sweep_storage()
    assert saved["worktree"]
    sweep_a_month_later()
    assert (saved["worktree"], unsaved.worktree.read("b.txt"), edited.worktree.read(".env")) == (
        None,
        "b\n",
        "KEY=2\n",
    )
    page = browser_client.get("/settings/storage").text
    assert "Uncommitted: b.txt." in page
    assert "Copied and then edited: .env." in page


def test_a_manual_reclaim_lists_ignored_files_and_a_message_cuts_the_worktree_again(
    project, repo, browser_client
):
    repo.commit({".gitignore": "*.db\nready\n"})
    task = project.edit(setupCommand="touch ready").run(f"{COMMIT}\n@write app.db x")
    path = task.worktree.path
    assert "app.db&#10;ready" in browser_client.get(f"/tasks/{task.id}/reclaim").text
    assert "KB" in browser_client.get(f"/tasks/{task.id}/size").text
    task.post("reclaim")
    assert (path.exists(), task.changed) == (False, {"a.txt": "added"})
    task.send("Again").settled()
    assert (task.worktree.path, task.worktree.read("a.txt"), task.worktree.read("ready")) == (
        path,
        "a\n",
        "",
    )


def test_a_reclaimed_task_can_be_merged(project, repo):
    project.run(COMMIT).post("reclaim").post("merge")
    assert repo.read("a.txt") == "a\n"


@pytest.mark.parametrize("locked", [False, True])
def test_reclaim_on_landing_follows_only_a_landing_that_happened(project, repo, locked):
    WorktreePreferences.objects.create(pk=1, reclaim_on_landing=True)
    task = project.run("@write a.txt a")
    path = task.worktree.path
    if locked:
        (repo.path / ".git/refs/heads/main.lock").touch()
    status = task.api.request("POST", f"{task.path}/merge").status_code
    assert (status, path.exists()) == ((409, True) if locked else (200, False))
    assert repo.git("show", f"{task['branch']}:a.txt") == "a"


def test_a_nested_repository_is_unsaved_work(project):
    scaffold = "git init web && git -C web commit --allow-empty -m In && git add -A"
    task = project.run(f"@run {scaffold} && git commit -m Out")
    assert "of their own: web." in task.refusal("reclaim")["message"]


def test_a_committed_copy_is_still_refused_after_a_reclaim(project, repo):
    repo.commit({".gitignore": ".env\n"})
    repo.write({".env": "SECRET=1"})
    task = project.run("@run git add -f .env && git commit -m Oops")
    assert task.post("reclaim").refusal("merge")["code"] == "copied_file"


def test_a_folder_that_turns_up_in_a_reclaimed_place_is_put_aside(project):
    task = project.run(COMMIT)
    place = task.worktree.path
    task.post("reclaim")
    place.mkdir()
    (place / "late.txt").write_text("From an editor that was still open")
    sweep_storage()
    assert task.send("Again").settled().changed == {"a.txt": "added"}
    assert len(list(place.parent.glob("*-found-*/late.txt"))) == 1
