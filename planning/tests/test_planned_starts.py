"""A planned start outlives the trash and a trip to Done, but never fires on the way back."""

from datetime import timedelta

from django.utils import timezone

from tasks.models import Task


def tomorrow():
    return (timezone.now() + timedelta(days=1)).replace(microsecond=0).isoformat()


def plans(*tasks):
    return [(each["startAt"], each["autoStart"], each.outcomes) for each in tasks]


def test_plans_come_back_with_their_project(project, api):
    timed, waiting, blocker = project.create(startAt=tomorrow()), project.create(), project.create()
    waiting.edit(dependsOn=[blocker.id], autoStart=True)
    later = project.create(dependsOn=[waiting.id], autoStart=True)
    before = plans(timed, waiting, later)
    api.call("DELETE", project.path)
    api.call("POST", f"{project.path}/restore")
    assert plans(timed, waiting, later) == before
    blocker.edit(status="done")
    waiting.began().settled()


def test_plans_outlive_a_trip_to_done(project):
    timed = project.create(startAt=tomorrow())
    waiting = project.create(dependsOn=[project.create().id], autoStart=True)
    before = plans(timed, waiting)
    for task in (timed, waiting):
        task.edit(status="done").edit(status="not_started")
    assert plans(timed, waiting) == before


def test_a_start_that_came_meanwhile_is_called_off_and_says_so(project):
    task = project.create(startAt=tomorrow())
    task.delete()
    Task.with_trash.update(start_at=timezone.now())
    assert plans(task.post("restore")) == [(None, False, [])]
    assert "Its planned start came meanwhile" in task.texts("notice")[0]


def test_the_rest_of_a_project_can_be_restored_together_after_one_task(
    project, api, browser_client
):
    first, *rest = (project.create() for _ in range(3))
    api.call("DELETE", project.path)
    first.post("restore")
    assert "Restore all" in browser_client.get("/settings/storage").text
    browser_client.post(f"/projects/{project.id}/restore")
    assert [each["status"] for each in rest] == ["not_started"] * 2
    assert "Restore all" not in browser_client.get("/settings/storage").text
