from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from orchestrator.core.errors import Refusal
from planning.scheduling import StartPlannedTask
from reviews import decisions
from reviews.models import Request, Verb
from tests.support.jobs import run_jobs
from tests.support.reviews import offer, submit


def test_accepting_records_approval_and_nothing_else(review, repo, project):
    dependent = project.create(dependsOn=[review.task.id], autoStart=True)
    before, position = (
        repo.tip(),
        {"requestId": review["id"], "submissionId": review["submissionId"]},
    )
    assert review.task["attention"][0] == "review"
    reply = review.send(review.body("accept")).json()
    action = {"state": "succeeded", "decisionApplied": True, "errorCode": None, "operation": None}
    assert reply == {
        **position,
        "version": 2,
        "state": "accepted",
        "action": {"id": reply["action"]["id"], **action},
    }
    run_jobs(StartPlannedTask)
    assert (repo.tip(), review.task["status"], dependent.outcomes) == (before, "in_progress", [])
    assert (review.actions[0]["actor"], review["allowedActions"]) == ("instance-owner", ["merge"])


def test_only_a_browser_decides_and_it_names_no_actor(review, api):
    error = api.refusal("POST", f"{review.path}/actions", review.body("accept"), 403)
    assert error["code"] == "human_required"
    assert review.refusal("accept", 400, actor="someone") == "unknown_key"
    assert review["state"] == "pending"


def test_a_key_replays_its_reply_even_after_the_version_has_moved(review):
    body = review.body("accept")
    first = review.send(body)
    review.resubmit()
    again = review.send(body)
    assert (again.status_code, again.json(), review["state"]) == (200, first.json(), "pending")
    assert (
        review.send({**body, "action": "waive"}).json()["error"]["code"] == "idempotency_conflict"
    )


def test_a_stale_decision_is_told_where_the_review_stands(review):
    stale = review.body("accept")
    reply = review.do("withdraw").send(stale).json()
    assert (reply["error"]["code"], reply["current"]["version"], reply["current"]["state"]) == (
        "version_conflict",
        2,
        "withdrawn",
    )
    assert review.resubmit().send(stale).json()["error"]["code"] == "revision_changed"
    assert review.refusal("accept", 404, submissionId=9999) == "not_found"


def test_of_two_decisions_at_once_one_wins(review):
    request = Request.objects.with_related().get()

    def decide(verb):
        try:
            decision = decisions.Decision(verb, request.current_id, 1, verb.value, "Because")
            return decisions.perform(request, decision, "person").status
        except Refusal as refusal:
            return refusal.code
        finally:
            connection.close()

    with ThreadPoolExecutor() as tabs:
        outcomes = set(tabs.map(decide, [Verb.ACCEPT, Verb.WITHDRAW]))
    assert (outcomes, len(review.actions), review["version"]) == ({200, "version_conflict"}, 1, 2)


def test_each_action_applies_only_where_the_table_says(review, project, review_of):
    for action in ("request_changes", "withdraw", "waive", "retry_feedback"):
        assert review.refusal(action, 400, reason=" ") == "reason_required"
    assert review["allowedActions"] == ["accept", "request_changes", "withdraw", "waive"]
    assert review.refusal("merge") == review.refusal("retry_feedback") == "invalid_transition"
    assert review.do("request_changes").refusal("accept") == "invalid_transition"
    assert review.do("withdraw").refusal("accept") == "request_expired"
    assert review.do("waive")["allowedActions"] == []

    optional = review_of(
        project.run("@write plan.md x").post("reviews", **offer(path="plan.md", required=False))
    )
    assert (
        optional.refusal("waive") == optional.do("accept").refusal("merge") == "invalid_transition"
    )


def test_a_waiver_covers_one_submission_only(review):
    review.do("waive").resubmit()
    assert review.task.refusal("merge")["code"] == "review_required"
    review.do("waive").task.post("merge")
    assert (review.task["status"], review.history[0]["receipts"]) == ("done", [])


CHANGES = {
    "a turn": lambda task, repo: task.send("@say Nothing").settled(),
    "a commit": lambda task, repo: task.worktree.git("commit", "--allow-empty", "-m", "More"),
    "an edit": lambda task, repo: task.worktree.write({"b.txt": "b"}),
    "the base": lambda task, repo: repo.commit({"b.txt": "b"}),
    "a rewind": lambda task, repo: task.rewind(1),
    "a retarget": lambda task, repo: (repo.git("branch", "same"), task.edit(baseBranch="same")),
}


@pytest.mark.parametrize("change", CHANGES)
def test_what_has_changed_cannot_be_accepted(review, project, repo, change):
    project.edit(carriesAcceptance=False)  # or else the same change would be accepted anew
    CHANGES[change](review.task, repo)
    assert (review["applicability"], review.refusal("accept")) == ("changed", "source_changed")
    assert review.resubmit().do("accept")["applicability"] == "current"


def test_each_operation_that_may_change_the_files_outdates_a_document(document, repo):
    task = document.task
    task.worktree.git("add", "-A")
    task.worktree.git("commit", "-m", "Plan")
    repo.commit({"b.txt": "b"})
    for operation in (
        lambda: task.post("sync"),
        lambda: task.edit(status="done").edit(status="in_progress"),
        lambda: task.post("reclaim").post("repair"),
    ):
        assert document.resubmit(path="plan.md").do("accept")["applicability"] == "current"
        operation()
        assert (document["state"], document["applicability"]) == ("accepted", "changed")


def test_a_message_sent_into_the_running_turn_outdates_its_submission(project, review_of):
    task = project.start(f"@write a a\n{submit()}\n@ask Well?")
    task.asking()
    review = review_of(task.send("Also this"))
    assert review["applicability"] == "current"
    task.post(f"queue/{task.get('queue')['queue'][0]['id']}/send")
    assert review["applicability"] == "changed"
