"""The one rule: each required review is accepted for what the task still holds, or is waived."""

from typing import Any

from django.db.models import F, Q, QuerySet

from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from reviews import applicability
from reviews.models import Action, ActionState, Kind, Request, State
from tasks.guards import Passage, Step
from tasks.models import Task

_WHY = {
    State.PENDING.value: "waits for a decision",
    State.CHANGES_REQUESTED.value: "was sent back",
    State.WITHDRAWN.value: "was withdrawn",
    State.ACCEPTED.value: "was accepted, but the work has changed since",
}
_NEVER_HELD = (Step.START, Step.CANCEL, Step.REOPEN, Step.PUBLISH, Step.RESTORE, Step.PURGE)


def require_reviews(passage: Passage) -> None:
    if passage.step in _NEVER_HELD:
        return None
    requests = Request.objects.filter(task=passage.task)
    if not passage.rows_only:
        for request in requests.whole().filter(state=State.ACCEPTED):
            applicability.refresh(request)
    if not (holding := list(requests.in_the_way_of(passage.step))):
        return None
    if passage.waived_by:
        return _require_nothing_under_way(requests)
    if passage.step is Step.MOVE:
        message = f"Moving would waive its required review: {listing(list(map(str, holding)))}."
        raise Refusal("review_required", message)
    raise refusal_for(holding)


def refusal_for(holding: list[Request]) -> Refusal:
    reasons = (f"The required review “{each}” {_WHY[each.state]}." for each in holding)
    return Refusal("review_required", " ".join(reasons))


def _require_nothing_under_way(requests: QuerySet[Request]) -> None:
    # A later revision or a retry has answered what an unknown outcome left open.
    unknown = Q(state=ActionState.INDETERMINATE, submission=F("request__current"), retry=None)
    if Action.objects.filter(Q(state=ActionState.PENDING) | unknown, request__in=requests).exists():
        raise Refusal(
            "operation_pending",
            "Feedback or a merge of this task's review is under way, or its outcome is unknown. "
            "Wait for it, or retry it in the Review tab.",
            retryable=True,
        )


def held_tasks() -> QuerySet[Request, Any]:
    return Request.objects.unsatisfied().values("task")


def require_accepted_head(task: Task, head: str, onto: str | None) -> None:
    """The last word before the base moves, on the very commits."""
    for request in task.reviews.whole().binding().filter(kind=Kind.CODE):
        artifact = request.submission.artifact
        if request.state != State.ACCEPTED or head != artifact.head:
            message = f"This is not the commit that the required review “{request}” accepted."
            raise Refusal("review_required", message)
        if onto and onto != artifact.target:
            message = f"{task.base_branch} has moved since the review “{request}” was accepted."
            raise Refusal("review_required", message)
