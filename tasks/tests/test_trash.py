from datetime import timedelta
from unittest import mock

import pytest
from django.conf import settings
from django.utils import timezone

from orchestrator.core import folders
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner
from projects.models import Project
from tasks import trash
from tasks.models import Message, Task
from tests.support.api import HOLD
from tests.support.jobs import sweep_storage

WORK = """@write .gitignore *.db
@run git add -A && git commit -m One && git commit --allow-empty -m Two
@write staged.txt 1
@run git add staged.txt
@write staged.txt 2
@write untracked.txt u
@write app.db ignored"""


def age(days):
    then = timezone.now() - timedelta(days=days)
    for model in (Task, Project):
        model.with_trash.exclude(trashed_at=None).update(trashed_at=then)


def test_deleting_tasks_harms_neither_the_repository_nor_another_task(project, repo):
    running, linked = (
        project.start(HOLD).wrote("started"),
        project.run(f"@run ln -s {repo.path} link"),
    )
    before = repo.state()
    project.create().delete()
    linked.delete()
    age(31)
    sweep_storage()
    assert list(Task.with_trash.values_list("pk", flat=True)) == [running.id]
    assert repo.state() == before
    assert "error" not in repo.git("fsck", "--full")
    assert running.release().settled().outcomes == ["ok"]


def test_delete_names_what_is_unmerged_and_restore_brings_all_of_it_back(project, repo, api):
    task = project.run(WORK)
    worktree, branch, said = task.worktree, task["branch"], task.messages()
    before = worktree.state()
    unmerged = task.delete()["unmerged"]
    assert (unmerged["commits"], unmerged["files"]) == (
        ["Two", "One"],
        [".gitignore", "staged.txt", "untracked.txt"],
    )
    api.refusal("GET", task.path, status=404)
    assert (worktree.path.exists(), branch in repo.git("branch")) == (False, False)

    repo.git("worktree", "prune")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    age(29)
    sweep_storage()
    task.post("restore")
    assert (task.worktree.state(), task["branch"], task.messages()) == (before, branch, said)
    assert task.worktree.git("show", ":staged.txt") == "1"
    assert task.send("@say Back").settled().texts("assistant")[-1] == "Back"


def test_deleting_a_running_task_ends_its_processes_and_keeps_its_queue(project):
    task = (
        project.start(f"@run setsid sleep 300 >/dev/null 2>&1 &\n{HOLD}")
        .wrote("started")
        .send("Later")
    )
    task.delete()
    assert not Owner(settings.HOME).processes()
    assert (task.post("restore").outcomes, task["queued"]) == (["stopped"], 1)


def test_a_branch_name_that_was_reused_is_left_to_its_new_owner(project, repo):
    task = project.run(WORK)
    name, tip = task["branch"], task.worktree.tip()
    task.delete()
    repo.git("branch", name)
    task.post("restore")
    assert (repo.tip(name), task.worktree.tip(), task["branch"]) == (repo.tip(), tip, f"{name}-2")


def test_a_project_goes_and_returns_with_the_tasks_that_it_took_along(project, repo, api):
    earlier, task = project.run(), project.run(WORK)
    earlier.delete()
    before = repo.state()
    assert [each["taskId"] for each in api.call("DELETE", project.path)["unmerged"]] == [task.id]
    assert (api.call("GET", "/api/projects")["projects"], repo.state()) == ([], before)
    api.call("POST", f"{project.path}/restore")
    assert task.worktree.read("app.db") == "ignored\n"
    assert [each["id"] for each in api.call("GET", "/api/trash")["tasks"]] == [earlier.id]


def test_after_thirty_days_nothing_of_ours_is_left(project, repo, api, home):
    project.run(WORK).attach("a.txt", b"a")
    api.call("DELETE", project.path)
    age(31)
    sweep_storage()
    assert (Project.with_trash.count(), Message.objects.count()) == (0, 0)
    assert repo.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert [*home.trash.iterdir(), *home.uploads.iterdir(), *home.worktrees.glob("*/*")] == []


def test_a_folder_that_cannot_be_moved_is_shown_and_tried_again(project, home, browser_client):
    task = project.run(WORK)
    worktree = task.worktree
    home.trash.write_text("a file, so that not even root can move a folder here")
    assert "still at" in task.delete()["trouble"]
    assert (
        f"Left over: <code>{worktree.path}</code>" in browser_client.get("/settings/storage").text
    )
    home.trash.unlink()
    sweep_storage()
    assert not worktree.path.exists()
    assert "Left over" not in browser_client.get("/settings/storage").text
    assert task.post("restore").worktree.read("app.db") == "ignored\n"


@pytest.mark.parametrize("adds_a_commit", [False, True])
def test_a_purge_leaves_a_branch_that_has_become_the_persons(project, repo, adds_a_commit):
    task = project.run(WORK)
    name, tip = task["branch"], task.worktree.tip()
    task.delete()
    repo.git("switch", "-c", name, tip)
    if adds_a_commit:
        repo.commit({"mine.txt": "m"})
    theirs = repo.tip(name)
    repo.git("switch", "main")
    age(31)
    sweep_storage()
    assert (Task.with_trash.count(), repo.tip(name)) == (0, theirs)


def test_a_refused_restore_leaves_the_files_where_a_purge_finds_them(project, repo, home):
    task = project.run(WORK)
    task.delete()
    repo.path.rename(repo.path.with_name("elsewhere"))
    assert task.refusal("restore")["code"] == "repository_missing"
    age(31)
    sweep_storage()
    assert [*home.trash.iterdir(), *home.worktrees.glob("*/*")] == []


def test_a_folder_that_has_turned_up_in_its_place_does_not_block_a_restore(project):
    task = project.run(WORK)
    place = task.worktree.path
    task.delete()
    place.mkdir()
    (place / "late.txt").write_text("From an editor that was still open")
    assert task.post("restore").worktree.read("app.db") == "ignored\n"
    assert len(list(place.parent.glob("*-found-*/late.txt"))) == 1


def fail_to_purge(task, fault):
    with (
        mock.patch.object(folders, "remove", side_effect=fault),
        pytest.raises((Refusal, SystemExit)),
    ):
        trash.purge_task(Task.with_trash.get(pk=task.id))


@pytest.mark.parametrize("fault", [OSError("Device or resource busy"), SystemExit])
def test_the_sweep_finishes_a_purge_unless_the_task_was_restored(project, home, fault):
    gone, kept = project.run(WORK), project.run(WORK)
    for task in (gone, kept):
        task.delete()
        fail_to_purge(task, fault)
    kept.post("restore").delete()
    sweep_storage()
    assert [task.pk for task in Task.with_trash.all()] == [kept.id]
    assert kept.post("restore").worktree.read("app.db") == "ignored\n"
    assert list(home.trash.iterdir()) == []
