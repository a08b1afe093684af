"""Refuses operations until each required review is waived, or accepted for the current work."""

from typing import Any

from django.db.models import F, Q, QuerySet

from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from reviews import applicability
from reviews.models import Action, ActionState, Kind, Request, State, Submission
from tasks.guards import Attempt, Operation
from tasks.models import Task

_WHY = {
    State.PENDING.value: "waits for a decision",
    State.CHANGES_REQUESTED.value: "was sent back",
    State.WITHDRAWN.value: "was withdrawn",
    State.ACCEPTED.value: "was accepted, but the work has changed since",
}
_GUARDED_OPERATIONS = (Operation.CLOSE, Operation.RECLAIM, Operation.DELETE, Operation.MOVE)


def require_reviews(attempt: Attempt) -> None:
    if attempt.operation not in _GUARDED_OPERATIONS:
        return None
    requests = Request.objects.filter(task=attempt.task)
    if attempt.reads_files and attempt.operation is not Operation.MOVE:
        holding = [
            each for each in requests.with_related().required_unwaived() if not _is_satisfied(each)
        ]
    else:
        holding = list(requests.blocking(attempt.operation))
    if not holding:
        return None
    if attempt.waived_by:
        return _require_nothing_under_way(requests)
    if attempt.operation is Operation.MOVE:
        message = f"Moving would waive its required review: {listing(list(map(str, holding)))}."
        raise Refusal("review_required", message)
    raise refusal_for(holding)


def _is_satisfied(request: Request) -> bool:
    return request.state == State.ACCEPTED and applicability.assess(request.submission).is_valid


def require_satisfied(task: Task) -> None:
    """The check before a landing. Unlike a deletion, a landing cannot waive reviews as it goes."""
    applicability.reconcile_task(task)
    if holding := list(task.reviews.unsatisfied()):
        raise refusal_for(holding)


def refusal_for(holding: list[Request]) -> Refusal:
    reasons = (f"The required review “{each}” {_WHY[each.state]}." for each in holding)
    return Refusal("review_required", " ".join(reasons))


def _require_nothing_under_way(requests: QuerySet[Request]) -> None:
    # An action with an unknown outcome stops counting once it is retried or a new revision exists.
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


def require_accepted_head(
    task: Task, head: str, onto: str | None, also: Submission | None = None
) -> None:
    """Refuse to land any commit but the accepted one, or onto another tip than was reviewed.

    This applies to each required code review, and to `also`, whose review may be optional.
    """
    for request in task.reviews.with_related().required_unwaived().filter(kind=Kind.CODE):
        artifact = request.submission.artifact
        if request.state != State.ACCEPTED or head != artifact.head:
            message = f"This is not the commit that the required review “{request}” accepted."
            raise Refusal("review_required", message)
        if onto and onto != artifact.target:
            message = f"{artifact.base_branch} has moved since the review “{request}” was accepted."
            raise Refusal("review_required", message)
    if also and head != also.artifact.head:
        raise Refusal("tree_changed", "The task no longer holds the commit that was to land.")
    if also and onto and onto != also.artifact.target:
        message = f"{also.artifact.base_branch} has moved, so nothing was merged."
        raise Refusal("base_moved", message)
