"""Frees a worktree's disk space. The branch stays, and the next turn checks it out again."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from orchestrator.core import db
from orchestrator.core.errors import Refusal
from tasks import guards, idle, transcript
from tasks.guards import Operation
from tasks.models import Task
from tasks.places import Place, end_processes_in
from worktrees import checkouts, checkpoints, inventory
from worktrees.models import CheckoutState, WorktreePreferences


def reclaim(task: Task) -> None:
    """Remove the worktree's folder, including ignored files. Refuses if it has unsaved work."""
    with idle.between_turns(task):
        checkouts.adopt_stray(task.checkout)
        if was_in_use := task.checkout.has_files:
            guards.check(task, Operation.RECLAIM)
        if task.checkout.is_on_disk:
            if unsaved := inventory.take_inventory(task.checkout).unsaved:
                raise Refusal(
                    "unsaved_work", f"The worktree holds unsaved work. {' '.join(unsaved)}"
                )
            checkpoints.take(task.checkout, "Before reclaiming the worktree")
            news = "The worktree was reclaimed. The next message checks it out again."
            transcript.notice(task, news)
        with db.write(durable=True):
            if was_in_use:
                guards.begin(task, Operation.RECLAIM)
            task.checkout.update(state=CheckoutState.DISPOSABLE)
        end_processes_in(Place.of(task))
        try:
            checkouts.remove_disposable_folder(task.checkout)
        except OSError as error:
            task.checkout.update(removal_error=f"Its folder could not be removed: {error}")
            raise Refusal("cannot_remove", task.checkout.removal_error, retryable=True) from error
        task.checkout.update(removal_error="")


def after_landing(task: Task) -> None:
    task.refresh_from_db()
    if WorktreePreferences.current().reclaim_on_landing and task.is_closed:
        _try(task)


def sweep() -> None:
    """Reclaim what has been idle for long enough, and retry what could not be removed."""
    days = WorktreePreferences.current().reclaim_after_days
    for task in Task.objects.exclude(checkout__path="").select_related("checkout"):
        is_old = bool(days) and task.active_at < timezone.now() - timedelta(days=days or 0)
        if checkouts.is_stray(task.checkout):
            with suppress(Refusal), idle.between_turns(task):
                checkouts.adopt_stray(task.checkout)
        is_leftover = (
            task.checkout.state == CheckoutState.DISPOSABLE and task.checkout.folder.exists()
        )
        if ((is_old and task.checkout.has_files) or is_leftover) and not task.turns.live().exists():
            _try(task)


def _try(task: Task) -> None:
    try:
        reclaim(task)
    except Refusal as refusal:
        task.checkout.update(removal_error=refusal.message)


def leftovers() -> list[tuple[Path, str]]:
    """Worktree folders that no task is using, each with a sentence that says why it remains."""
    placed = Task.with_trash.exclude(checkout__path="").select_related("checkout")
    tasks = {task.checkout.path: task for task in placed}
    found = []
    for folder in sorted(settings.HOME.worktrees.glob("*/*")):
        if (task := tasks.get(str(folder))) is None:
            found.append((folder, "No task knows this folder, so Orchestrator leaves it alone."))
        elif note := task.trash_note or (
            "" if task.checkout.has_files else task.checkout.removal_error
        ):
            found.append((folder, f"{note} This is tried again each hour, and at each start."))
    return found
