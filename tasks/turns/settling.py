"""Ends a turn and starts whatever follows from it, in one transaction."""

from django.db import transaction
from django.utils import timezone

from orchestrator.core import db, events
from orchestrator.core.text import first_line, storable
from tasks import cards, hooks, statuses, transcript
from tasks.events import TaskChanged, TurnEnded, publish_message, publish_worktree
from tasks.models import (
    CLOSED_STATUSES,
    Message,
    Role,
    Status,
    Task,
    TaskFacts,
    ToolCall,
    ToolState,
    Turn,
    TurnState,
)
from tasks.turns import failures, lifecycle, stop_notes
from tasks.turns.failures import Failure


def settle(turn: Turn, outcome: TurnState, failure: Failure | None = None) -> None:
    """End the turn, unless it has ended already."""
    with db.write():
        if (live := Turn.objects.live().select_related("task").filter(pk=turn.pk).first()) is None:
            return
        if noted_at := stop_notes.left_at(live):
            live.stop_requested_at = live.stop_requested_at or noted_at
            live.save(update_fields=["stop_requested_at"])
            transaction.on_commit(lambda: stop_notes.remove(turn))
        # A Stop overrides any other outcome, so that no retry or queued message starts by itself.
        if live.stop_requested_at:
            outcome, failure = TurnState.STOPPED, None
        live.state, live.ended_at, live.worker = outcome, timezone.now(), None
        if not live.is_paused:
            live.failure = failure.kind if failure else ""
            live.last_words = _last_words(live, failure)
        live.session = live.task.session
        if live.accrued_cost:  # its agent was cut off before it could count this
            live.cost, live.cost_is_estimated = live.cost + live.accrued_cost, True
            live.save(update_fields=["cost", "cost_is_estimated"])
        live.save(update_fields=["state", "ended_at", "worker", "failure", "last_words", "session"])
        Task.objects.filter(pk=live.task_id).update(active_at=live.ended_at)
        if failure:  # the agent may have closed the task before it failed
            statuses.set_status(live.task, Status.IN_PROGRESS, only_from=CLOSED_STATUSES)
        _close_tool_calls(live)
        live.messages.undelivered().filter(is_sent_once=True).update(awaits_delivery=False)
        # A card stays open after an interruption, and answering it starts the next turn.
        if outcome != TurnState.INTERRUPTED:
            cards.withdraw_open(live.task, keep_plans=True)
        events.publish(TurnEnded(live.pk))
        events.publish(TaskChanged(live.task_id))
        publish_worktree(live.task_id)
        TaskFacts.request_refresh(live.task_id)
        for hook in hooks.AFTER_TURN:
            hook(live)
        if failure:
            failures.handle(live, failure)
        else:
            _FOLLOW_UPS[outcome](live)


def _last_words(turn: Turn, failure: Failure | None) -> str:
    replies = turn.messages.filter(role=Role.ASSISTANT, sub_agent="").values_list("text", flat=True)
    words = failure.message if failure else replies.last() or ""
    return first_line(storable(" ".join(words[:2000].split())), 400)


def _close_tool_calls(turn: Turn) -> None:
    running = ToolCall.objects.filter(message__turn=turn, state=ToolState.RUNNING)
    for message_id in running.values_list("pk", flat=True):
        publish_message(turn.task_id, message_id)
    running.update(state=ToolState.UNFINISHED)


def _after_success(turn: Turn) -> None:
    if turn.task.messages.needing_a_turn().exists():
        lifecycle.begin(turn.task)
    else:
        lifecycle.begin_from_queue(turn.task)


def sent_before_stop(turn: Turn) -> list[Message]:
    """What was sent into a turn that is now stopping, and has not reached its agent."""
    if not turn.stop_requested_at:
        return []
    waiting = turn.task.messages.needing_a_turn().filter(role=Role.USER, turn=None)
    return list(waiting.filter(created_at__lte=turn.stop_requested_at))


def _after_stop(turn: Turn) -> None:
    transcript.notice(
        turn.task, f"Paused. {turn.last_words}" if turn.is_paused else "Stopped.", turn=turn
    )
    task, since_stop = turn.task, {"created_at__gt": turn.stop_requested_at}
    waiting = task.messages.needing_a_turn()
    for message in sent_before_stop(turn):
        _return_to_queue(message)
    # Start a turn for any message that the person sent while this one was still stopping.
    if waiting.filter(**since_stop).exists():
        lifecycle.begin(task)
    elif task.queue.filter(**since_stop).exists():
        lifecycle.begin_from_queue(task)


def _return_to_queue(message: Message) -> None:
    """For a message that was sent into the turn, which ended before its agent took it."""
    about = {name: getattr(message, name) for name in ("text", "is_typed", "created_at")}
    queued = message.task.queue.create(is_returned=True, **about)
    message.attachments.update(message=None, queued=queued)
    news = f"“{message}” did not reach the agent, and is back in the queue."
    Message.objects.filter(pk=message.pk).update(
        role=Role.NOTICE, text=news, is_typed=False, awaits_delivery=False
    )
    publish_message(message.task_id, message.pk)


def _after_interruption(turn: Turn) -> None:
    task = turn.task
    if task.cards.holding_up_a_turn().exists():
        sequel = "Your answer will carry it on."
    elif turn.after_interruption:
        # The turn itself may be what brings the worker down.
        sequel = "That is twice in a row, so it waits for you."
    else:
        sequel = "Resuming it."
        lifecycle.begin(task, after_interruption=True)
    transcript.notice(task, f"A restart interrupted this turn. {sequel}", turn=turn)


_FOLLOW_UPS = {
    TurnState.OK: _after_success,
    TurnState.STOPPED: _after_stop,
    TurnState.INTERRUPTED: _after_interruption,
}
