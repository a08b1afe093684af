"""The record of a review's Merge. The `landing` app carries it out."""

from typing import Any

from django.db.models import QuerySet

from orchestrator.core.errors import Refusal
from reviews import records
from reviews.applicability import Cause
from reviews.models import Action, ActionState, Request, Verb


def merges(state: ActionState) -> QuerySet[Action]:
    return Action.objects.filter(verb=Verb.MERGE, state=state)


def unverified(request: Request) -> Action | None:
    return merges(ActionState.INDETERMINATE).filter(submission=request.current, retry=None).last()


def begin(request: Request, actor: str, **about: Any) -> Action:
    if merges(ActionState.PENDING).filter(request=request).exists():
        raise Refusal("operation_pending", "This review is being merged already.", retryable=True)
    earlier = unverified(request)
    if request.submission.epoch != request.task.checkout.content_epoch and not earlier:
        raise Refusal("source_changed", Cause.EPOCH.value, current=request.position)
    pending = {"state": ActionState.PENDING, "retries": earlier}
    return records.record_decision(request, None, Verb.MERGE, actor, **pending, **about)
