"""Real processes, killed between a review's records and their effects."""

import threading
from contextlib import suppress
from pathlib import Path

import httpx
import pytest

from tests.support.reviews import Review, submit
from tests.support.waiting import wait_for


@pytest.fixture
def review(instance, repo):
    task = instance.start().add_project(repo).run(f"@write a.txt one\n{submit()}")
    return Review(task, instance.as_a_browser())


def test_queued_feedback_goes_once_and_dispatched_feedback_is_left_in_doubt(instance, review):
    instance.freeze_worker()
    review.do("request_changes", reason="@sleep 300")
    assert review.delivery == ("queued", None)
    instance.kill_everything()
    instance.start()
    wait_for(lambda: instance.query("SELECT 1 FROM tasks_turn WHERE prompt LIKE '%@sleep%'"))
    assert review.delivery == ("dispatching", None)
    instance.child("worker").kill()
    wait_for(lambda: review.task.outcomes == ["ok", "interrupted", "ok"])
    assert review.delivery == ("indeterminate", None)
    assert len(instance.query("SELECT 1 FROM tasks_turn WHERE prompt LIKE '%@sleep%'")) == 1


def test_a_merge_is_unknown_until_retried_or_is_found_to_have_landed(instance, review, repo):
    def merge_and_die_in(hook):
        reached, body = Path.home() / ".cache" / hook, review.body("merge")
        repo.hook(hook, f"touch {reached}; sleep 300")

        def ask():
            with suppress(httpx.TransportError):
                review.send(body)

        threading.Thread(target=ask).start()
        wait_for(reached.exists)
        (repo.path / ".git/hooks" / hook).unlink()
        instance.child("web").kill()
        return body

    review.do("accept")
    before = repo.tip()
    body = merge_and_die_in("commit-msg")
    reply = review.send(body).json()["action"]
    assert (reply["state"], reply["errorCode"], repo.tip()) == (
        "indeterminate",
        "restart_during_merge",
        before,
    )

    body = merge_and_die_in("post-merge")
    assert (review.send(body).status_code, review["applicability"]) == (200, "landed")
    assert repo.git("rev-list", "--merges", "--count", "main") == "1"
