"""What the person does to a conversation.

Delivery: an accepted message is on disk before the answer goes out. It stays marked as
undelivered until the agent has it, and rides along with each later turn until then.
"""

import hashlib

from django.utils import timezone

from agents import registry
from orchestrator.core import db, events
from orchestrator.core.errors import BadInput, Refusal
from tasks.events import TaskChanged
from tasks.models import QueuedMessage, Task, TurnState
from tasks.turns import lifecycle, prompts


def send_message(task: Task, text: str = "", idempotency_key: str = "") -> None:
    """Start a turn, or queue behind the live one. A new task needs no text: it has its own."""
    registry.get(task.agent)
    with db.write(durable=True):
        task.refresh_from_db()
        if idempotency_key and _was_received(task, idempotency_key, text):
            return
        if not task.turns.exists():
            lifecycle.begin(task, prompts.opening(task), *filter(None, [text]))
        elif not task.turns.live().exists():
            if not text:
                raise BadInput("empty_message", "This task has already started. Write a message.")
            lifecycle.begin(task, text)
        elif text:
            task.queue.create(text=text)
            events.publish(TaskChanged(task.pk))


def _was_received(task: Task, key: str, text: str) -> bool:
    digest = hashlib.sha256(text.encode()).hexdigest()
    receipt, created = task.receipts.get_or_create(key=key, defaults={"digest": digest})
    if receipt.digest != digest:
        raise Refusal("idempotency_conflict", "This key was already used for another message.")
    return not created


def stop_turn(task: Task) -> None:
    """Ask the worker to end the live turn. Queued messages are kept."""
    with db.write(durable=True):
        if (turn := task.turns.live().first()) is None:
            return
        if turn.state == TurnState.WAITING:
            lifecycle.settle(turn, TurnState.STOPPED)
        elif task.turns.filter(pk=turn.pk).update(stop_requested_at=timezone.now()):
            events.publish(TaskChanged(task.pk))


def retry_turn(task: Task) -> None:
    """Carry on from a turn that did not finish."""
    with db.write(durable=True):
        last = task.turns.last()
        if last is None or last.outcome == TurnState.OK:
            raise Refusal("nothing_to_retry", "This task has no unfinished turn to retry.")
        if last.outcome is not None:
            lifecycle.begin(task)


def resume_queue(task: Task) -> None:
    """Run the messages that a Stop or a failure left waiting."""
    with db.write(durable=True):
        if not task.turns.live().exists():
            lifecycle.begin_from_queue(task)


def remove_queued(queued: QueuedMessage) -> None:
    with db.write(durable=True):
        QueuedMessage.objects.filter(pk=queued.pk).delete()
        events.publish(TaskChanged(queued.task_id))
