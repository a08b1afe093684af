"""Takes a request for changes to the session that submitted the work.

The feedback is stored with the decision, and waits on that `Action` row until the task is idle.
"""

from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import Q
from django.utils import timezone

from agents import registry
from agents.events import FailureKind
from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from reviews import comments, records
from reviews.models import Action, ActionState, Delivery, Request, State, Verb
from tasks import transcript
from tasks.models import Message, Role, Turn, TurnState
from tasks.turns import lifecycle

_MODEL_OUTPUT = (Role.ASSISTANT, Role.THINKING, Role.TOOL, Role.TODOS, Role.CARD, Role.SUGGESTION)
_STATES = {
    Delivery.DELIVERED: ActionState.SUCCEEDED,
    Delivery.FAILED: ActionState.FAILED,
    Delivery.INDETERMINATE: ActionState.INDETERMINATE,
}
_ERRORS = {
    "generation_changed": "The session that submitted this has been cleared.",
    "task_deleted": "The task was deleted.",
    "launch_blocked": "The agent was not available, or the review had been settled meanwhile.",
    "launch_failed": "The agent did not start.",
    "": "",
}
_AFTER_A_STOP = timedelta(seconds=3)
_WAITING = {"state": ActionState.PENDING, "delivery": Delivery.QUEUED}


def request_changes(request: Request, actor: str, **about: Any) -> Action:
    taken = comments.take_comments(request.task, request.comment_scope)
    parts = [
        f"Changes are requested on revision {request.submission.revision} of “{request}”.",
        about["reason"],
        taken and f"Comments, each with its line as that read when it was made:\n\n{taken}",
        f"When they are made, call get_review and then submit_review again (request {request.pk}).",
    ]
    text = "\n\n".join(filter(None, parts))
    verb, state = Verb.REQUEST_CHANGES, State.CHANGES_REQUESTED
    return records.record_decision(request, state, verb, actor, feedback=text, **_WAITING, **about)


def latest(request: Request) -> Action | None:
    return request.submission.actions.exclude(delivery="").last()


def _undelivered(request: Request) -> Action | None:
    last = latest(request)
    return last if last and last.delivery in (Delivery.FAILED, Delivery.INDETERMINATE) else None


def is_worth_retrying(request: Request) -> bool:
    if request.state in (State.ACCEPTED, State.WAIVED):
        return False
    lost = _undelivered(request)
    return lost is not None and lost.error_code != "generation_changed"


def retry(request: Request, actor: str, **about: Any) -> Action:
    if (lost := _undelivered(request)) is None:
        message = "No feedback on this revision has failed or is in doubt."
        raise Refusal("invalid_transition", message, current=request.position)
    again = {"feedback": lost.feedback, "retries": lost, **_WAITING}
    return records.record_decision(request, None, Verb.RETRY_FEEDBACK, actor, **again, **about)


class DeliverFeedback(Job):
    """Sends feedback once its task is free, and marks it delivered once the model has answered.

    Delivery: at most once. Unanswered feedback is sent again only if the person retries it.
    """

    cap = 1  # so that feedback is sent in the order in which it was given

    def due(self) -> Iterator[int]:
        under_way = Action.objects.filter(state=ActionState.PENDING).exclude(delivery="")
        for action in under_way:
            is_queued = action.delivery == Delivery.QUEUED
            if _is_ready_to_dispatch(action) if is_queued else _answer_to(action):
                yield action.pk

    def run(self, row_id: int, run: Run) -> None:
        with db.write(durable=True):
            action = Action.objects.get(pk=row_id)
            if action.delivery == Delivery.QUEUED:
                _dispatch(action)
            elif proof := _answer_to(action):
                _advance(action, Delivery.DELIVERED, proof=proof)


def _is_ready_to_dispatch(action: Action) -> bool:
    task = action.request.task
    # A Stop may be the first half of a deletion, which a new turn would get in the way of.
    just_stopped = Q(state=TurnState.STOPPED, ended_at__gt=timezone.now() - _AFTER_A_STOP)
    is_busy = task.resume_at or task.turns.filter(Q(ended_at=None) | just_stopped).exists()
    return bool(task.trashed_at) or not is_busy


def _dispatch(action: Action) -> None:
    task = action.request.task
    if action.delivery != Delivery.QUEUED or not _is_ready_to_dispatch(action):
        return None
    if task.trashed_at:
        return _advance(action, Delivery.FAILED, "task_deleted")
    if action.request.state in (State.ACCEPTED, State.WAIVED):
        news = f"This feedback was not sent, since the review has been settled:\n{action.feedback}"
        transcript.notice(task, news)
        return _advance(action, Delivery.FAILED, "launch_blocked")
    if task.generation != action.submission.generation:
        return _advance(action, Delivery.FAILED, "generation_changed")
    if task.agent not in [driver.id for driver in registry.available()]:
        return _advance(action, Delivery.FAILED, "launch_blocked")
    message = transcript.add(task, Role.USER, action.feedback)
    Message.objects.filter(pk=message.pk).update(is_sent_once=True)
    lifecycle.begin(task)
    operation = {"recordedAt": message.created_at.isoformat()}
    return action.update(delivery=Delivery.DISPATCHING, message=message, operation=operation)


def settle_turn(turn: Turn) -> None:
    for action in Action.objects.filter(delivery=Delivery.DISPATCHING, message__turn=turn):
        if proof := _answer_to(action):
            _advance(action, Delivery.DELIVERED, proof=proof)
        elif turn.failure == FailureKind.SESSION_LOST:
            _advance(action, Delivery.FAILED, "generation_changed")
        elif not turn.prompt:  # the prompt is stored just before the agent starts
            _advance(action, Delivery.FAILED, "launch_failed")
        else:
            _advance(action, Delivery.INDETERMINATE)


def _answer_to(action: Action) -> Message | None:
    if not action.message or not action.message.turn_id:
        return None
    later = Message.objects.filter(turn=action.message.turn_id, pk__gt=action.message.pk)
    return later.filter(role__in=_MODEL_OUTPUT).first()


def _advance(action: Action, to: Delivery, code: str = "", proof: Message | None = None) -> None:
    """Record the delivery's outcome, unless the action already has one."""
    action.refresh_from_db()
    if action.state != ActionState.PENDING:
        return
    if proof:
        action.operation["acceptedAt"] = timezone.now().isoformat()
        action.operation["acceptanceEvidence"] = {"turnId": proof.turn_id, "messageId": proof.pk}
    outcome = {"state": _STATES[to], "error_code": code, "error": _ERRORS[code]}
    action.update(delivery=to, operation=action.operation, **outcome)
