"""Frees a worktree's disk space. The branch stays, and the next turn checks it out again."""

from contextlib import suppress
from datetime import timedelta
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from orchestrator.core import db
from orchestrator.core.errors import Refusal
from tasks import guards, transcript
from tasks.guards import Step
from tasks.models import Role, Task, WorktreePreferences
from tasks.places import Place, vacate
from tasks.storage import inventory
from tasks.worktrees import access, checkout, checkpoints


def reclaim(task: Task) -> None:
    """Refuses if anything in it is unsaved. Ignored files go with it."""
    with access.between_turns(task):
        checkout.adopt_stray(task)
        if was_in_use := task.worktree_ready:
            guards.check(task, Step.RECLAIM)
        if task.worktree_ready and task.folder.exists():
            if unsaved := inventory.of(task).unsaved:
                raise Refusal(
                    "unsaved_work", f"The worktree holds unsaved work. {' '.join(unsaved)}"
                )
            checkpoints.take(task, "Before reclaiming the worktree")
            transcript.add(
                task,
                Role.NOTICE,
                "The worktree was reclaimed. The next message checks it out again.",
            )
        with db.write(durable=True):
            if was_in_use:
                guards.take(task, Step.RECLAIM)
            access.save(task, worktree_ready=False, is_scrap=True)
        vacate(Place.of(task))
        try:
            checkout.discard_unready(task)
        except OSError as error:
            access.save(task, reclaim_note=f"Its folder could not be removed: {error}")
            raise Refusal("cannot_remove", task.reclaim_note, retryable=True) from error
        access.save(task, reclaim_note="")


def after_landing(task: Task) -> None:
    task.refresh_from_db()
    if WorktreePreferences.current().reclaim_on_landing and task.is_closed:
        _try(task)


def sweep() -> None:
    """Reclaim what has been idle for long enough, and retry what could not be removed."""
    days = WorktreePreferences.current().reclaim_after_days
    for task in Task.objects.exclude(worktree=""):
        is_old = bool(days) and task.active_at < timezone.now() - timedelta(days=days or 0)
        if checkout.is_stray(task):
            with suppress(Refusal), access.between_turns(task):
                checkout.adopt_stray(task)
        is_leftover = task.is_scrap and task.folder.exists()
        if ((is_old and task.worktree_ready) or is_leftover) and not task.turns.live().exists():
            _try(task)


def _try(task: Task) -> None:
    try:
        reclaim(task)
    except Refusal as refusal:
        access.save(task, reclaim_note=refusal.message)


def leftovers() -> list[tuple[Path, str]]:
    """Folders among the worktrees that no task is using, each with what is known of it."""
    tasks = {task.worktree: task for task in Task.with_trash.exclude(worktree="")}
    found = []
    for folder in sorted(settings.HOME.worktrees.glob("*/*")):
        if (task := tasks.get(str(folder))) is None:
            found.append((folder, "No task knows this folder, so Orchestrator leaves it alone."))
        elif note := task.trash_note or ("" if task.worktree_ready else task.reclaim_note):
            found.append((folder, f"{note} This is tried again each hour, and at each start."))
    return found
