"""Lands an accepted revision, by its project's own way. Success is a landed receipt, only."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, suppress
from typing import Any

from landing import actions, pull_request_poll, pull_requests
from landing.local import recovery
from landing.models import PullRequest, PullRequestState, Route
from orchestrator.core import db, locks
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from reviews import applicability, decisions, merge_actions
from reviews.applicability import Applicability, Cause, Finding
from reviews.decisions import Decision, Reply
from reviews.models import Action, ActionState, ReceiptKind, Request, Verb

_CODE_OF_CAUSE = {
    Cause.HEAD: "merge_head_moved",
    Cause.BASE: "merge_base_moved",
    Cause.FILES: "merge_dirty_checkout",
}
_CODE_OF_REFUSAL = {
    "merge_conflict": "merge_conflict",
    "checkout_in_the_way": "merge_dirty_checkout",
    "base_busy": "merge_dirty_checkout",
    "tree_changed": "merge_head_moved",
    "not_pushed": "merge_head_moved",
    "base_moved": "merge_base_moved",
    "base_changed": "merge_base_moved",
    "head_moved": "merge_head_moved",
    "gh_timeout": "merge_unverified",
    "forge_timeout": "merge_unverified",
    "not_fetched": "merge_unverified",
}


def decide(review: Request, decision: Decision, actor: str) -> Reply:
    """Any decision on a review, Merge among them."""
    with ExitStack() as held:
        if decision.action is Verb.MERGE:
            with suppress(Refusal):  # the first request with this key is still merging
                held.enter_context(_lock(review.pk, key := decision.idempotency_key, wait=0.5))
                pending = merge_actions.merges(ActionState.PENDING)
                for action in pending.filter(request=review, idempotency_key=key):
                    recovery.require_settled(review.task)
                    _settle(action)
        return decisions.perform(review, decision, actor, merge=_merge)


def _lock(review_id: int, key: str, wait: float = 0) -> AbstractContextManager[None]:
    """Held while a Merge is under way, which tells it from one that a crash has cut short."""
    return locks.hold(f"review-merge:{review_id}:{key}", wait=wait, busy="It is being merged.")


def _merge(action: Action, finding: Finding, auto: bool) -> None:
    try:
        _land(action, finding, auto)
    except Refusal as refusal:
        _fail(action, refusal)
    except Exception:
        _end(action, "merge_unverified", "Orchestrator hit a fault. Merge again to check.")
        raise
    else:
        if pull_request := pull_requests.open_one(action.request.task):
            with db.write(durable=True):
                action.refresh_from_db()
                armed = {"prNumber": pull_request.number, "armed": True}
                action.update(operation=armed | action.operation)
        else:
            _end(action, "merge_failed", "The accepted commit is not on the base.")


def _land(action: Action, finding: Finding, auto: bool) -> None:
    task, artifact = action.request.task, action.submission.artifact
    # An earlier attempt may have gone through unseen. It is then recorded, and not repeated.
    if known := pull_requests.open_one(task):
        pull_request_poll.refresh(known)
    if receipt := action.submission.receipts.filter(kind=ReceiptKind.LANDED).first():
        return action.update(state=ActionState.SUCCEEDED, operation=receipt.evidence)
    if finding.state is not Applicability.CURRENT:
        raise Refusal("source_changed", "This revision is no longer what the task holds.")
    about: dict[str, Any] = {
        "tree": artifact.tree,
        "base": artifact.base,
        "submission": action.submission,
    }
    if not task.project.lands_by_pull_request:
        actions.land(task, Route.MERGE, **about)
        return None
    pushed = pull_requests.open_one(task)
    if not pushed or pushed.head != artifact.head:
        actions.land(task, Route.OPEN_PULL_REQUEST, **about)
    actions.land(task, Route.MERGE_PULL_REQUEST, auto_merge=auto, **about)
    return None


def _fail(action: Action, refusal: Refusal) -> None:
    code, message = _CODE_OF_REFUSAL.get(refusal.code, "merge_failed"), refusal.message
    if refusal.code in ("source_changed", "review_required", "tree_changed"):
        cause = applicability.assess(action.submission).cause
        if cause:
            code, message = _CODE_OF_CAUSE.get(cause, code), f"Nothing was merged. {cause}"
    _end(action, code, message)


def _end(action: Action, code: str, message: str) -> None:
    """Unless a receipt has settled it meanwhile."""
    is_unknown = code in ("merge_unverified", "restart_during_merge")
    with db.write(durable=True):
        if merge_actions.merges(ActionState.PENDING).filter(pk=action.pk).exists():
            state = ActionState.INDETERMINATE if is_unknown else ActionState.FAILED
            action.update(state=state, error_code=code, error=message)


class SettleReviewMerge(Job):
    """Ends a Merge that a crash has cut short, or that the forge is no longer going to make.

    Delivery: at least once. The action stays pending until a receipt or this job ends it.
    """

    transient_refusals = ("busy",)

    def due(self) -> Iterator[int]:
        for action in merge_actions.merges(ActionState.PENDING):
            if not action.operation.get("armed") or _why_called_off(action):
                yield action.pk

    def run(self, row_id: int, run: Run) -> None:
        action = Action.objects.get(pk=row_id)
        with _lock(action.request_id, action.idempotency_key):
            action.refresh_from_db()
            _settle(action)


def _settle(action: Action) -> None:
    """Call it under the action's lock, which shows that no process is still merging."""
    if not action.operation.get("armed"):
        if action.request.task_id in recovery.tasks_being_landed():
            raise Refusal("busy", "Git has yet to say whether it landed.")
        message = "Orchestrator stopped during the merge. Merge again to check, and to go on."
        _end(action, "restart_during_merge", message)
    elif refusal := _why_called_off(action):
        _end(action, refusal.code, refusal.message)


def _why_called_off(action: Action) -> Refusal | None:
    pull_request = PullRequest.objects.filter(task=action.request.task_id).last()
    heads = {pull_request.head, pull_request.seen_head} if pull_request else set()
    if heads - {"", action.submission.artifact.head}:
        return Refusal("merge_head_moved", "Another commit was pushed to the pull request.")
    if not pull_request or pull_request.state != PullRequestState.OPEN:
        return Refusal("merge_failed", "The pull request ended without the accepted commit.")
    if not pull_request.auto_merge:
        return Refusal("merge_failed", "The automatic merge was called off.")
    return None
