"""What the person does to a conversation.

Delivery: an accepted message is on disk before the answer goes out. It stays marked as
undelivered until the agent has it, and is included in each later turn's prompt until then.
"""

import hashlib
from collections.abc import Sequence
from typing import Any

from django.db import OperationalError, connection
from django.utils import timezone

from agents import registry, typed_text
from orchestrator.core import db, disk, events
from orchestrator.core.errors import BadInput, Refusal
from projects import sandbox_settings
from tasks import attachments as files
from tasks import commands, dependencies, idle, transcript
from tasks.events import TaskChanged
from tasks.models import QueuedMessage, Role, Task, Turn, TurnState
from tasks.turns import handoffs, lifecycle, prompts, settling, stop_notes
from worktrees import confinement
from worktrees.actions import save_worktree_preferences
from worktrees.models import CheckoutState


def send_typed(task: Task, text: str = "", **options: Any) -> None:
    """Send what the person wrote themselves, so that its /command and @files take effect."""
    if text != lifecycle.CLEAR_COMMAND:
        commands.require_runnable(task.project, task.agent, text, task)
    send_message(task, text, is_typed=True, **options)


def send_message(
    task: Task,
    text: str = "",
    idempotency_key: str = "",
    attachments: Sequence[int] = (),
    *,
    despite_blockers: bool = False,
    is_typed: bool = False,
) -> None:
    """Start a turn, or queue behind the live one. A new or just cleared task needs no text."""
    registry.get(task.agent)
    if not task.turns.exists():
        dependencies.reconcile_blockers(task)
    with db.write(durable=True):
        task.refresh_from_db()
        if idempotency_key and _was_received(task, idempotency_key, text):
            return
        if text == lifecycle.CLEAR_COMMAND:
            clear(task)
            return
        attached, last = files.unsent(task, attachments), task.turns.last()
        live = last if last and last.outcome is None else None
        # Nothing overtakes a message that a Stop left waiting, or is about to.
        is_behind = task.queue.exists() or bool(live and settling.sent_before_stop(live))
        if last is None:
            if not despite_blockers:
                dependencies.require_unblocked(task)
            add_opening(task, but=attachments)
            # A command must be a turn's last message.
            is_behind = task.is_typed and bool(typed_text.command_in(task.description)[0])
        if not text and not attachments:
            if last and not live and (task.session or task.generation == 1):
                raise BadInput("empty_message", "This task has already started. Write a message.")
        elif is_behind or (live and not live.stop_requested_at):
            attached.update(queued=task.queue.create(text=text, is_typed=is_typed))
        else:
            transcript.add(task, Role.USER, text, attachments=attached, is_typed=is_typed)
        if last and is_behind:
            _run_queue_unless_held(task)
        elif not live:
            lifecycle.begin(task)
        task.announce()


def _run_queue_unless_held(task: Task) -> None:
    if not task.resume_at and not task.turns.live().exists():
        lifecycle.begin_from_queue(task)


def add_opening(task: Task, but: Sequence[int] = ()) -> None:
    files = task.attachments.unsent().exclude(pk__in=but)
    opening = prompts.opening(task)
    transcript.add(task, Role.USER, opening, attachments=files, is_typed=task.is_typed)


def _was_received(task: Task, key: str, text: str) -> bool:
    digest = hashlib.sha256(text.encode()).hexdigest()
    receipt, created = task.receipts.get_or_create(key=key, defaults={"digest": digest})
    if receipt.digest != digest:
        raise Refusal("idempotency_conflict", "This key was already used for another message.")
    return not created


def clear(task: Task) -> None:
    """End the session, so that the next starts from a handoff. It waits its turn in the queue."""
    idle.require_no_terminal(task)
    with db.write(durable=True):
        if task.turns.live().exists() or task.queue.exists():
            task.queue.create(text=lifecycle.CLEAR_COMMAND)
            _run_queue_unless_held(task)
            task.announce()
        else:
            handoffs.end_session(task, "Context cleared.")


def stop_turn(task: Task) -> None:
    """Ask the worker to end the live turn, and cancel any scheduled retry. The queue is kept."""
    try:
        _request_stop(task)
    except OperationalError as error:
        if connection.in_atomic_block or not disk.is_full_error(error):
            raise
        if live := task.turns.live().first():
            stop_notes.leave(live)
        else:
            disk.release_some_reserve()
            _request_stop(task)


def _request_stop(task: Task) -> None:
    with db.write(durable=True):
        Task.objects.filter(pk=task.pk).update(resume_at=None)
        # If the last turn has ended, this keeps its failed check from starting another.
        last = task.turns.order_by("-pk").values("pk")[:1]
        task.turns.filter(pk__in=last, stop_requested_at=None).update(
            stop_requested_at=timezone.now()
        )
        for turn in task.turns.filter(state=TurnState.WAITING):
            settling.settle(turn, TurnState.STOPPED)
        task.announce()


def retry_turn(task: Task) -> None:
    """Start a new turn to continue one that did not finish."""
    with db.write(durable=True):
        last = task.turns.last()
        if last is None or last.outcome == TurnState.OK:
            raise Refusal("nothing_to_retry", "This task has no unfinished turn to retry.")
        if last.outcome is not None:
            lifecycle.begin(task)


def skip_setup(task: Task) -> None:
    """Start the agent though the setup command failed."""
    with db.write(durable=True):
        _failed_setup(task)
        if task.checkout.has_files:
            task.checkout.update(state=CheckoutState.READY)
        lifecycle.begin(task)


def retry_denied_setup(task: Task, *, allow_path: bool) -> None:
    """Run the setup again: with the path allowed that the sandbox refused, or else outside it."""
    with db.write(durable=True):
        denial = _failed_setup(task).denial
        if allow_path:
            sandbox_settings.allow_path(task.project, denial or {})
        task.turns.filter(pk=lifecycle.begin(task).pk).update(is_outside_sandbox=not allow_path)


def _failed_setup(task: Task) -> Turn:
    if (last := task.turns.last()) is None or last.failure != "setup_failed":
        raise Refusal("no_failed_setup", "This task is not waiting on a failed setup.")
    return last


def go_on_without_sandbox() -> None:
    """Let code run unconfined while the sandbox cannot run, and retry the turns that it failed."""
    with db.write(durable=True):
        save_worktree_preferences(may_run_unconfined=True)
        for task in Task.objects.open().with_activity():
            if task.turn_failure == confinement.NO_SANDBOX:
                lifecycle.begin(task)


def resume_queue(task: Task) -> None:
    """Run the messages that a Stop or a failure left waiting."""
    with db.write(durable=True):
        if not task.turns.live().exists():
            if (first := task.queue.first()) and first.is_being_edited:
                raise Refusal("being_edited", "Save or cancel your edit of the message first.")
            lifecycle.begin_from_queue(task)


def hold_queued(queued: QueuedMessage) -> None:
    """Keep a message from running until `edit_queued`, since the person has begun to change it."""
    with db.write(durable=True):
        _require_queued(queued)
        QueuedMessage.objects.filter(pk=queued.pk).update(is_being_edited=True)
        events.publish(TaskChanged(queued.task_id))


def edit_queued(queued: QueuedMessage, text: str = "") -> None:
    """Without `text`, the message stays as it was."""
    task = queued.task
    if queued.is_typed and text != lifecycle.CLEAR_COMMAND:
        commands.require_runnable(task.project, task.agent, text, task)
    with db.write(durable=True):
        _require_queued(queued)
        task.queue.filter(pk=queued.pk).update(text=text or queued.text, is_being_edited=False)
        _after_editing(queued)


def _after_editing(queued: QueuedMessage) -> None:
    last = queued.task.turns.last()
    if queued.is_being_edited and last and last.outcome == TurnState.OK:
        lifecycle.begin_from_queue(queued.task)
    events.publish(TaskChanged(queued.task_id))


def remove_queued(queued: QueuedMessage) -> None:
    with db.write(durable=True):
        _require_queued(queued)
        queued.delete()
        _after_editing(queued)


def send_queued_now(queued: QueuedMessage) -> None:
    """Send a queued message into the running turn or, if there is none, start a turn with it."""
    task = queued.task
    with db.write(durable=True):
        _require_queued(queued)
        live = task.turns.live().first()
        is_command = queued.is_typed and typed_text.command_in(queued.text)[0]
        cannot_join = live and (is_command or not registry.can_steer(task.agent))
        if queued.text == lifecycle.CLEAR_COMMAND or cannot_join:
            raise Refusal(
                "cannot_steer", "This cannot join a running turn. It goes when its turn comes."
            )
        lifecycle.add_queued(queued)
        queued.delete()
        task.announce()
        if live:
            task.checkout.advance_epoch()
        else:
            lifecycle.begin(task)


def _require_queued(queued: QueuedMessage) -> None:
    if (current := QueuedMessage.objects.filter(pk=queued.pk).first()) is None:
        raise Refusal("already_sent", "This message has already left the queue.")
    queued.text, queued.is_being_edited = current.text, current.is_being_edited


def clear_and_retry(task: Task) -> None:
    with db.write(durable=True):
        idle.require_idle(task)
        handoffs.end_session(task, "Context cleared.")
        retry_turn(task)
