import json

import pytest

from reviews import feedback
from reviews.feedback import DeliverFeedback
from tasks.models import Task, Turn
from tests.support.api import HOLD
from tests.support.jobs import run_jobs
from tests.support.reviews import submit
from tests.support.waiting import wait_for
from worktrees.models import Checkout, CheckoutState


def reaches(review, delivery, code=None):
    wait_for(lambda: review.delivery == (delivery, code), delivery)


@pytest.fixture
def busy(project, review_of):
    """Sent back while its agent is still working."""
    task = project.start(f"@write a.txt one\n{submit()}\n{HOLD}").wrote("started")
    review = review_of(task)
    reply = review.send(review.body("request_changes", reason="@say Fixed"))
    assert (reply.status_code, reply.json()["action"]["decisionApplied"]) == (202, True)
    return review


def test_feedback_waits_for_a_free_task_and_is_proved_by_an_answer(busy):
    run_jobs(DeliverFeedback)
    assert (busy.delivery, len(busy.task.texts("user"))) == (("queued", None), 1)
    busy.task.release()
    reaches(busy, "delivered")
    [action] = busy.actions
    proof = busy.task.settled().messages("assistant")[-1]
    assert (proof["text"], action["state"]) == ("Fixed", "succeeded")
    assert action["operation"]["acceptanceEvidence"]["messageId"] == proof["id"]
    assert action["operation"]["recordedAt"] < action["operation"]["acceptedAt"]


def test_line_comments_travel_with_it(review, browser_client):
    comment = {
        "scope": f"review-{review['id']}",
        "path": "a.txt",
        "line": 1,
        "code": "one",
        "text": "Two",
    }
    browser_client.post(f"/tasks/{review.task.id}/comment", comment)
    browser_client.post(
        f"/tasks/{review.task.id}/comment", {**comment, "scope": "", "text": "Live"}
    )
    reaches(review.do("request_changes"), "delivered")
    assert "\n\na.txt:1\n```\none\n```\nTwo\n\n" in (sent := review.task.texts("user")[-1])
    assert "\nLive\n\nWhen" in sent
    assert not Task.objects.get().comments.unsent()


def test_it_never_goes_to_a_later_session(busy):
    busy.task.post("clear").release()
    reaches(busy, "failed", "generation_changed")
    assert "retry_feedback" not in busy["allowedActions"]
    busy.do("retry_feedback")
    wait_for(lambda: [each["errorCode"] for each in busy.actions] == ["generation_changed"] * 2)
    assert len(busy.task.texts("user")) == 1


def test_a_deleted_task_fails_it(project, review_of):
    task = project.start(f"@write a.txt one\n{submit(required=False)}\n{HOLD}").wrote("started")
    review_of(task).do("request_changes").task.delete()
    wait_for(lambda: feedback.Action.objects.get().error_code == "task_deleted")


def test_an_agent_that_is_gone_blocks_it_and_a_retry_links_back(review, settings):
    settings.DEMO_AGENT = False
    reaches(review.do("request_changes"), "failed", "launch_blocked")
    settings.DEMO_AGENT = True
    reaches(review.do("retry_feedback"), "delivered")
    first, second = review.actions
    assert (first["state"], second["operation"]["retryOf"]) == ("failed", first["id"])
    assert "Because" in review.task.texts("user")[-1]


def test_a_turn_that_never_starts_its_agent_fails_it_and_no_later_turn_carries_it(review, project):
    project.edit(setupCommand="false")
    Checkout.objects.update(state=CheckoutState.NEEDS_SETUP)
    reaches(review.do("request_changes"), "failed", "launch_failed")
    review.task.post("skip-setup").settled()
    assert "Because" not in Turn.objects.last().prompt


def test_a_turn_with_no_output_leaves_it_in_doubt_and_it_is_not_sent_again(
    project, review_of, model
):
    review = review_of(project.run(f"@write a a\n{submit()}", agent="codex"))
    reaches(review.do("request_changes", reason="@fail 400 invalid"), "indeterminate")
    assert "@fail 400" in json.dumps(model.requests[-1])
    review.task.post("retry").settled()
    assert "@fail" not in Turn.objects.last().prompt
    assert (review.actions[0]["state"], "retry_feedback" in review["allowedActions"]) == (
        "indeterminate",
        True,
    )


def test_feedback_that_a_waiver_has_overtaken_starts_no_turn_and_is_kept(busy):
    busy.do("waive").task.release()
    wait_for(lambda: busy.actions[0]["errorCode"] == "launch_blocked")
    assert (busy.task.outcomes, "@say Fixed" in busy.task.texts("notice")[-1]) == (["ok"], True)
    assert "retry_feedback" not in busy["allowedActions"]
