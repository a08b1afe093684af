"""A turn's beginning and end. A turn waits as a row until the worker admits it."""

from django.utils import timezone

from orchestrator.core import db, events
from tasks import transcript
from tasks.events import TaskChanged, TurnEnded, TurnStarted, publish_message, publish_worktree
from tasks.models import Role, Status, Task, ToolCall, ToolState, Turn, TurnState
from tasks.turns import cards

_ENDINGS = {
    TurnState.STOPPED: "Stopped.",
    TurnState.INTERRUPTED: "Orchestrator shut down before this turn had finished.",
}


def begin(task: Task, *texts: str) -> Turn:
    """Make the next turn, with these words from the person. The task must have no live turn."""
    with db.write():
        cards.withdraw_open(task)
        turn = task.turns.create()
        for text in texts:
            transcript.add(task, Role.USER, text, turn=turn)
        Task.objects.filter(pk=task.pk).update(status=Status.IN_PROGRESS)
        events.publish(TaskChanged(task.pk))
    return turn


def begin_from_queue(task: Task) -> Turn | None:
    with db.write():
        if (queued := task.queue.first()) is None:
            return None
        queued.delete()
        return begin(task, queued.text)


def claim(turn: Turn) -> bool:
    with db.write():
        waiting = Turn.objects.filter(pk=turn.pk, state=TurnState.WAITING)
        if claimed := waiting.update(state=TurnState.RUNNING, started_at=timezone.now()):
            events.publish(TurnStarted(turn.pk))
            events.publish(TaskChanged(turn.task_id))
    return bool(claimed)


def settle(turn: Turn, outcome: TurnState, *, failure: str = "", message: str = "") -> None:
    """End the turn, once. After a good one the next begins in the same transaction."""
    task = turn.task
    with db.write():
        live = task.turns.live().filter(pk=turn.pk)
        # A Stop that came as the turn ended must still keep the queue from running.
        if outcome == TurnState.OK and live.filter(stop_requested_at__isnull=False).exists():
            outcome = TurnState.STOPPED
        if not live.update(state=outcome, failure=failure, ended_at=timezone.now()):
            return
        _close_tool_calls(turn)
        # A card outlives an interruption: its answer then starts the turn that carries on.
        if outcome != TurnState.INTERRUPTED:
            cards.withdraw_open(task, keep_plans=outcome == TurnState.OK)
        if text := message or _ENDINGS.get(outcome):
            transcript.add(task, Role.ERROR if failure else Role.NOTICE, text, turn=turn)
        events.publish(TurnEnded(turn.pk))
        events.publish(TaskChanged(task.pk))
        publish_worktree(task.pk)
        if outcome == TurnState.OK:
            if task.messages.undelivered().exists():
                begin(task)
            else:
                begin_from_queue(task)


def _close_tool_calls(turn: Turn) -> None:
    running = ToolCall.objects.filter(message__turn=turn, state=ToolState.RUNNING)
    for message_id in running.values_list("pk", flat=True):
        publish_message(turn.task_id, message_id)
    running.update(state=ToolState.UNFINISHED)
