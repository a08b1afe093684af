"""Applies decisions on a review. Of two concurrent ones, one wins. Repeating a key is a no-op."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from orchestrator.core import db
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.lookup import find
from reviews import applicability, carrying, feedback, merge_actions, records, serializers
from reviews.applicability import Finding
from reviews.carrying import CarriableAcceptance
from reviews.models import Action, Kind, Request, State, Verb
from reviews.submitting import AGENT, require_position
from tasks import idle, transcript
from tasks.actions import mark_seen

_FROM = {
    Verb.ACCEPT: (State.PENDING,),
    Verb.REQUEST_CHANGES: (State.PENDING,),
    Verb.WITHDRAW: (State.PENDING, State.CHANGES_REQUESTED),
    Verb.WAIVE: (State.PENDING, State.CHANGES_REQUESTED, State.WITHDRAWN, State.ACCEPTED),
    Verb.MERGE: (State.ACCEPTED,),
    Verb.RETRY_FEEDBACK: tuple(State),
}
_TO = {Verb.ACCEPT: State.ACCEPTED, Verb.WITHDRAW: State.WITHDRAWN, Verb.WAIVE: State.WAIVED}
_NEED_NO_REASON = (Verb.ACCEPT, Verb.MERGE)


@dataclass(frozen=True)
class Decision:
    action: Verb
    submission_id: int | None
    expected_version: int
    idempotency_key: str
    reason: str = ""
    auto: bool = False  # for a pull request: leave the merge to GitHub


@dataclass(frozen=True)
class Reply:
    status: int
    body: dict[str, Any]


def allowed(request: Request, finding: Finding) -> list[Verb]:
    """The decisions to offer for the review as it now stands."""
    unless = {
        Verb.ACCEPT: not (
            finding.is_current or carrying.carriable_acceptance(request, State.PENDING)
        ),
        Verb.WAIVE: request.state == State.ACCEPTED and finding.is_valid,
        Verb.MERGE: not (finding.is_current or merge_actions.unverified(request)),
        Verb.RETRY_FEEDBACK: not feedback.is_worth_retrying(request),
    }
    return [verb for verb in _FROM if _applies(request, verb) and not unless.get(verb)]


def _applies(request: Request, verb: Verb) -> bool:
    needs = {Verb.WAIVE: request.required, Verb.MERGE: request.kind == Kind.CODE}
    return request.state in _FROM[verb] and needs.get(verb, True)


def perform(
    request: Request,
    decision: Decision,
    actor: str,
    merge: Callable[[Action, Finding, bool], None] | None = None,
) -> Reply:
    """Apply a decision. For a Merge, `merge` is called with the pending action to land the work."""
    verb = decision.action
    if verb not in _NEED_NO_REASON and not decision.reason:
        raise BadInput("reason_required", "Give a reason.")
    if replayed := _replay(request, decision):
        return replayed
    _require_possible(request, decision)
    finding = applicability.reconcile(request) if verb in _NEED_NO_REASON else None
    is_outdated = verb is Verb.ACCEPT and finding and not finding.is_current
    if is_outdated and (same := carrying.carriable_acceptance(request, State.PENDING)):
        return _accept_as_new_revision(same, decision, actor)
    with db.write(durable=True):
        request = Request.objects.with_related().get(pk=request.pk)
        if replayed := _replay(request, decision):
            return replayed
        _require_possible(request, decision)
        if actor != AGENT:
            mark_seen(request.task)
        action = _record(request, decision, actor, finding)
        if verb is not Verb.MERGE:
            return _keep_reply(action)
    assert finding
    assert merge
    merge(action, finding, decision.auto)
    with db.write(durable=True):
        return _keep_reply(action)


def _accept_as_new_revision(same: CarriableAcceptance, decision: Decision, actor: str) -> Reply:
    key = {"idempotency_key": decision.idempotency_key, "digest": records.digest(asdict(decision))}
    with idle.between_turns(task := same.request.task):
        if replayed := _replay(same.request, decision):
            return replayed
        action = carrying.carry_acceptance(same, "the person has accepted it", actor, **key)
        with db.write(durable=True):
            mark_seen(task)
            return _keep_reply(action)


def _replay(request: Request, decision: Decision) -> Reply | None:
    if (action := request.actions.filter(idempotency_key=decision.idempotency_key).first()) is None:
        return None
    if action.digest != records.digest(asdict(decision)):
        raise Refusal("idempotency_conflict", "This key was already used for another decision.")
    if action.reply_status and action.reply:
        return Reply(action.reply_status, action.reply)
    return Reply(*serializers.reply(action))  # a merge that is running, or that a crash cut short


def _require_possible(request: Request, decision: Decision) -> None:
    submission_id = decision.submission_id or request.current_id or 0
    find(request.submissions.all(), submission_id)
    require_position(request, submission_id, decision.expected_version)
    is_over = request.state == State.WITHDRAWN and not _applies(request, decision.action)
    if is_over or request.task.trashed_at:
        raise Refusal("request_expired", "This review was withdrawn.", current=request.position)
    if not _applies(request, decision.action):
        what = f"{'required' if request.required else 'optional'} {request.kind} review"
        message = f"“{decision.action.label}” does not apply to this {what}, which is: "
        raise Refusal(
            "invalid_transition",
            f"{message}{request.get_state_display().lower()}.",
            current=request.position,
        )


def _record(request: Request, decision: Decision, actor: str, finding: Finding | None) -> Action:
    verb, submission = decision.action, request.submission
    about = {
        "reason": decision.reason,
        "idempotency_key": decision.idempotency_key,
        "digest": records.digest(asdict(decision)),
    }
    if verb is Verb.REQUEST_CHANGES:
        return feedback.request_changes(request, actor, **about)
    if verb is Verb.RETRY_FEEDBACK:
        return feedback.retry(request, actor, **about)
    if verb is Verb.MERGE:
        return merge_actions.begin(request, actor, **about)
    if finding and (
        not finding.is_current or submission.epoch != request.task.checkout.content_epoch
    ):
        message = f"This revision is no longer what the task holds. {finding.cause or ''}"
        raise Refusal("source_changed", message.strip(), current=request.position)
    news = f"Revision {submission.revision} of “{request}” was {_TO[verb].label.lower()}."
    transcript.notice(request.task, f"{news} {decision.reason}".strip())
    return records.record_decision(request, _TO[verb], verb, actor, **about)


def _keep_reply(action: Action) -> Reply:
    action.refresh_from_db()
    status, body = serializers.reply(action)
    action.update(reply_status=status, reply=body)
    return Reply(status, body)
