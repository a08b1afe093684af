import json
import re
from datetime import timedelta

import pytest
from django.forms.models import model_to_dict
from django.utils import timezone

from dashboard import work_center
from planning.scheduling import StartPlannedTask
from reviews.cleanups import FinishCleanup
from reviews.models import Action, Artifact, Cleanup, Request
from tasks.models import Task
from tests.support.api import HOLD, tool
from tests.support.jobs import run_jobs, sweep_storage
from tests.support.repos import Repo
from tests.support.reviews import submit
from tests.support.waiting import wait_for
from worktrees.models import WorktreePreferences

WAIVE = "?review_disposition=waive_and_delete"


def unsatisfy(review, how):
    if how == "changed":
        review.do("accept").task.worktree.write({"b.txt": "b"})
    elif how != "pending":
        review.do(how)
    return review.task


@pytest.mark.parametrize("how", ["pending", "withdraw", "changed"])
def test_an_unsatisfied_review_holds_every_route(
    review, api, project, browser_client, tmp_path, how
):
    task, other = unsatisfy(review, how), api.add_project(Repo.create(tmp_path / "other"))
    for method, path, body in (
        ("PATCH", task.path, {"status": "done"}),
        ("PATCH", task.path, {"status": "cancelled"}),
        ("POST", f"{task.path}/merge", {}),
        ("POST", f"{task.path}/reclaim", {}),
        ("POST", f"{task.path}/move", {"projectId": other.id}),
        ("DELETE", task.path, {}),
        ("DELETE", project.path, {}),
    ):
        assert api.refusal(method, path, body)["code"] == "review_required", path
    for action in ("to:done", "to:cancelled", "delete"):
        reply = browser_client.post(
            "/tasks/bulk", {"do": action, "ids": task.id}, headers={"HX-Request": "true"}
        )
        assert reply.json()["error"]["code"] == "review_required"
    if how == "changed":
        task.needing("ready")
        page = browser_client.get("/work").text
        assert (">Open</a>" in page, ">Land</button>" in page) == (True, False)
    elif how == "withdraw":
        task.post("seen")
        assert work_center.read().waiting[0].wait.reason == "Required review unsatisfied"


def test_an_optional_review_holds_nothing(project, review_of):
    task = project.run(f"@write a a\n{submit(required=False)}").post("merge")
    assert (task["status"], task["attention"], review_of(task)["state"]) == ("done", [], "pending")
    task.delete()


def test_neither_an_agent_nor_a_revert_closes_it(review, project):
    project.run(tool("update_task", taskId=review.task.id, status="done"))
    assert review.task["status"] == "in_progress"
    review.do("accept").task.edit(status="done")
    project.run(tool("update_task", taskId=review.task.id, status="in_review"))
    edit = review.task.messages("edit")[0]["id"]
    assert review.task.refusal(f"edits/{edit}/revert")["code"] == "review_required"


def test_the_admin_neither_closes_it_nor_touches_its_history(review, browser_client):
    task = unsatisfy(review, "changed")
    row = model_to_dict(Task.objects.get())
    form = {name: value for name, value in row.items() if value not in (None, False)}
    for name in ("seen_at", "created_at", "active_at"):
        form |= {f"{name}_0": "2030-01-01", f"{name}_1": "10:00"}
    form |= {"session": json.dumps(row["session"]), "context_tokens": 0, "context_window": 0}
    url = f"/admin/tasks/task/{task.id}/change/"
    assert browser_client.post(url, {**form, "status": "done"}).status_code == 409
    assert browser_client.post(url, {**form, "status": "in_review"}).status_code == 302
    assert task["status"] == "in_review"
    for model in (Request, Action, Artifact):
        page = f"/admin/reviews/{model._meta.model_name}/{model.objects.first().pk}"
        assert [
            browser_client.post(f"{page}/{verb}/").status_code for verb in ("change", "delete")
        ] == [403] * 2


@pytest.mark.parametrize("start", ["automatic", "by hand"])
def test_a_blocker_that_changed_after_it_ended_keeps_blocking(review, project, start):
    review.do("accept").task.edit(status="done").worktree.write({"b.txt": "b"})
    dependent = project.create(dependsOn=[review.task.id], autoStart=start == "automatic")
    if start == "by hand":
        assert dependent.refusal("messages")["code"] == "blocked"
    run_jobs(StartPlannedTask)
    assert (dependent.outcomes, dependent["blocked"]) == ([], True)
    review.do("waive")
    assert dependent["blocked"] is False


def test_a_first_turn_looks_at_its_blockers_again_whatever_its_status(review, project):
    review.do("accept").task.edit(status="done").worktree.write({"b.txt": "b"})
    dependent = project.create(dependsOn=[review.task.id]).edit(status="in_progress")
    assert dependent.refusal("messages")["code"] == "blocked"


def test_the_sweep_skips_it_and_an_accepted_one_is_retired_with_its_checkout(review):
    WorktreePreferences.objects.create(pk=1, reclaim_after_days=1)
    Task.objects.update(active_at=timezone.now() - timedelta(days=2))
    sweep_storage()
    assert "waits for a decision" in Task.objects.get().checkout.removal_error
    review.do("accept")
    sweep_storage()
    assert (review.task["worktree"], review["applicability"]) == (None, "retired")
    [receipt] = wait_for(lambda: review.history[0]["receipts"])
    assert Cleanup.objects.get(pk=receipt["evidence"]["cleanupId"]).succeeded_at
    review.task.edit(status="done")


def test_waive_and_delete_keeps_the_history_and_restore_brings_the_requirement_back(
    review, api, browser_client
):
    task, artifact = review.task, review.artifact()
    assert api.refusal("DELETE", task.path + WAIVE, status=403)["code"] == "human_required"
    assert browser_client.delete(task.path + WAIVE).status_code == 200
    run_jobs(FinishCleanup)
    assert (Request.objects.get().state, Action.objects.get().actor) == ("waived", "instance-owner")
    assert Cleanup.objects.get().succeeded_at
    task.post("restore")
    assert (review["state"], review["applicability"], review.artifact()) == (
        "pending",
        "current",
        artifact,
    )
    assert task.refusal("merge")["code"] == "review_required"


def test_purging_takes_the_history_and_the_pins(review, project, repo, browser_client):
    browser_client.delete(project.path + WAIVE)
    assert repo.git("for-each-ref", "refs/orchestrator/reviews")
    Task.with_trash.update(trashed_at=timezone.now() - timedelta(days=31))
    sweep_storage()
    run_jobs(FinishCleanup)
    assert (repo.git("for-each-ref", "refs/orchestrator"), Artifact.objects.count()) == ("", 0)


def test_nothing_is_waived_while_feedback_is_under_way(project, review_of, browser_client):
    task = project.start(f"@write a a\n{submit()}\n{HOLD}").wrote("started")
    review_of(task).do("request_changes")
    assert browser_client.delete(task.path + WAIVE).json()["error"]["code"] == "operation_pending"
    assert task["running"]


def test_a_move_names_the_review_and_waives_it_only_for_a_person_who_agrees(
    review, api, browser_client, tmp_path
):
    task, other = review.do("accept").task, api.add_project(Repo.create(tmp_path / "other"))
    artifact, body = review.artifact(), {"projectId": other.id, "giveUpCheckout": True}
    assert re.search("waive.*implementation", browser_client.get(f"/tasks/move?ids={task.id}").text)
    assert task.refusal("move", 403, **body)["code"] == "human_required"
    browser_client.post(f"{task.path}/move", body, content_type="application/json")
    assert (task["projectId"], review["state"], review["applicability"]) == (
        other.id,
        "waived",
        "changed",
    )
    assert review.artifact() == artifact
