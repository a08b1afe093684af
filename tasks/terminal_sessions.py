"""Lets the person continue a task's session in the agent's own CLI, and reads what was said.

The command holds the checkout's lock for as long as the CLI runs, and leaves a note in a folder.
"""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict

from django.conf import settings
from django.utils import timezone

from agents import inquiries, registry
from agents.events import Session
from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from orchestrator.core.processes import own_command
from tasks import commands, hooks, transcript, transcript_copies
from tasks.models import Task, TaskFacts
from worktrees import checkpoints


def resume_command(task: Task) -> str | None:
    """`task` must come from `with_activity`."""
    if task.running or task.trashed_at or not (task.session and task.checkout.has_files):
        return None
    with suppress(Refusal):  # its agent is no longer available
        if words := registry.get(task.agent).resume_command(Session(**task.session)):
            held = own_command("hold-task", str(settings.HOME.path), task.checkout.key, *words)
            return f"cd {shlex.quote(task.checkout.path)} && {shlex.join(held)}"
    return None


def unread() -> list[Task]:
    """The tasks whose session is open in a terminal, or was and has not been read since."""
    if not (keys := [note.name for note in settings.HOME.terminal_notes.glob("*")]):
        return []
    return list(Task.objects.filter(checkout__key__in=keys).select_related("checkout"))


def held_tasks() -> list[int]:
    return [task.pk for task in unread()]


class ReadTerminalSession(Job):
    """Delivery: exactly once. The messages are stored together with the position after them."""

    transient_refusals = ("busy",)

    def due(self) -> Iterator[int]:
        return (task.pk for task in unread() if _has_ended(task))

    def run(self, row_id: int, run: Run) -> None:
        task = Task.objects.get(pk=row_id)
        with task.checkout.lock(wait=1):
            try:
                _catch_up(task)
            except Refusal as refusal:
                news = f"What was done in the terminal could not be read. {refusal.message}"
                transcript.notice(task, news)
            (settings.HOME.terminal_notes / task.checkout.key).unlink(missing_ok=True)
            with db.write():  # which wakes a turn that was held
                task.announce()


def _has_ended(task: Task) -> bool:
    with suppress(Refusal), task.checkout.lock(wait=0):
        return True
    return False


def _catch_up(task: Task) -> None:
    task.checkout.advance_epoch()
    TaskFacts.request_refresh(task.pk)
    if read_from := task.session:
        place, driver = commands.workplace(task.project, task.agent, task), registry.get(task.agent)
        history = inquiries.ask(driver.read_session, place, Session(**read_from))
        with db.write(durable=True):
            task.refresh_from_db()
            if history.entries and task.session == read_from:
                transcript.notice(task, "Continued in a terminal.")
                transcript_copies.add_history(task, history.entries, None)
                task.update(session=asdict(history.session), active_at=timezone.now())
    checkpoints.take(task.checkout, "After a session in a terminal")
    for hook in hooks.AFTER_FILES_CHANGE:
        hook(task)
