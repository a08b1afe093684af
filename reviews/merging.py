"""Lands an accepted revision, by its project's own way. Success is a landed receipt, only."""

from typing import Any

from django.db.models import QuerySet

from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.shortcuts import only_if_any
from reviews import applicability, records
from reviews.applicability import Applicability, Cause, Finding
from reviews.models import Action, ActionState, ReceiptKind, Request, Verb
from tasks.landing import merge, pull_request_poll, pull_requests
from tasks.models import PullRequest, PullRequestState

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
    "gh_timeout": "merge_unverified",
    "not_fetched": "merge_unverified",
}


def _merges(state: ActionState) -> QuerySet[Action]:
    return Action.objects.filter(verb=Verb.MERGE, state=state)


def unverified(request: Request) -> Action | None:
    return _merges(ActionState.INDETERMINATE).filter(submission=request.current, retry=None).last()


def begin(request: Request, actor: str, **about: Any) -> Action:
    if _merges(ActionState.PENDING).filter(request=request).exists():
        raise Refusal("operation_pending", "This review is being merged already.", retryable=True)
    earlier = unverified(request)
    if request.submission.epoch != request.task.content_epoch and not earlier:
        raise Refusal("source_changed", Cause.EPOCH.value, current=request.position)
    pending = {"state": ActionState.PENDING, "retries": earlier}
    return records.decide(request, None, Verb.MERGE, actor, **pending, **about)


def carry_out(action: Action, finding: Finding, *, auto: bool) -> None:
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
                records.update(action, operation=armed | action.operation)
        else:
            _end(action, "merge_failed", "The accepted commit is not on the base.")


def _land(action: Action, finding: Finding, auto: bool) -> None:
    task, artifact = action.request.task, action.submission.artifact
    # An earlier attempt may have gone through unseen. It is then recorded, and not repeated.
    if known := pull_requests.open_one(task):
        pull_request_poll.refresh(known)
    if receipt := action.submission.receipts.filter(kind=ReceiptKind.LANDED).first():
        with db.write(durable=True):
            return records.update(action, state=ActionState.SUCCEEDED, operation=receipt.evidence)
    if finding.state is not Applicability.CURRENT:
        raise Refusal("source_changed", "This revision is no longer what the task holds.")
    if not task.project.lands_by_pull_request:
        merge.merge_task(task, pins=(artifact.head, artifact.target))
        return None
    pushed = pull_requests.open_one(task)
    if not pushed or pushed.head != artifact.head:
        pull_requests.publish(task, tree=artifact.tree, base=artifact.base)
    return pull_requests.merge(
        task, tree=artifact.tree, base=artifact.base, head=artifact.head, auto=auto
    )


def _fail(action: Action, refusal: Refusal) -> None:
    code, message = _CODE_OF_REFUSAL.get(refusal.code, "merge_failed"), refusal.message
    if "Head branch was modified" in message:  # GitHub's answer to --match-head-commit
        code = "merge_head_moved"
    elif refusal.code in ("source_changed", "review_required", "tree_changed"):
        cause = applicability.of(action.submission).cause
        if cause:
            code, message = _CODE_OF_CAUSE.get(cause, code), f"Nothing was merged. {cause}"
    _end(action, code, message)


def _end(action: Action, code: str, message: str) -> None:
    """Unless a receipt has settled it meanwhile."""
    is_unknown = code in ("merge_unverified", "restart_during_merge")
    with db.write(durable=True):
        if _merges(ActionState.PENDING).filter(pk=action.pk).exists():
            state = ActionState.INDETERMINATE if is_unknown else ActionState.FAILED
            records.update(action, state=state, error_code=code, error=message)


def settle_interrupted() -> None:
    """Call at the start of the web process, once the landings themselves are settled."""
    for action in _merges(ActionState.PENDING):
        if not action.operation.get("armed"):
            message = "Orchestrator stopped during the merge. Merge again to check, and to go on."
            _end(action, "restart_during_merge", message)


@only_if_any(Action.objects.filter(state=ActionState.PENDING))
def settle_armed() -> None:
    """A merge that was left to GitHub fails once GitHub is no longer going to make it."""
    for action in _merges(ActionState.PENDING):
        if not action.operation.get("armed"):
            continue
        pull_request = PullRequest.objects.filter(task=action.request.task_id).last()
        heads = {pull_request.head, pull_request.seen_head} if pull_request else set()
        if heads - {"", action.submission.artifact.head}:
            _end(action, "merge_head_moved", "Another commit was pushed to the pull request.")
        elif not pull_request or pull_request.state != PullRequestState.OPEN:
            _end(action, "merge_failed", "The pull request ended without the accepted commit.")
        elif not pull_request.auto_merge:
            _end(action, "merge_failed", "The automatic merge was called off.")
