"""Deleted tasks and projects, kept whole for a while.

The row is marked first. Moving the files follows, in steps that can each be done again, so the
sweep finishes what a crash or a locked folder cut short.
"""

import time
from contextlib import suppress
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from orchestrator.core import db, events, folders, git, repository
from orchestrator.core.errors import Refusal
from projects.models import Project, ProjectChanged
from tasks import guards
from tasks.guards import Step
from tasks.landing import pull_requests, settling
from tasks.models import Task
from tasks.models.attachment import uploads_folder
from tasks.places import Place, vacate
from tasks.planning import dependencies
from tasks.shared_state import watching
from tasks.storage import trashed_files
from tasks.turns import actions as turns
from tasks.turns import lifecycle
from tasks.worktrees import access, snapshots

KEEP_FOR = timedelta(days=30)
_STOP_SECONDS = 15
NOT_MOVED_YET = "Its files are still being moved to the trash."


def delete_task(task: Task, *, with_project: bool = False, waived_by: str = "") -> None:
    guards.check(task, Step.DELETE, waived_by)
    stop_and_wait(task)
    with access.between_turns(task):
        settling.require_settled(task)
        pull_requests.call_off_auto_merge(task)
        with suppress(Refusal):  # an older database may not know of an earlier deletion
            if task.branch and repository.branch_tip(task.project.folder, task.branch):
                snapshots.drop(task, "trash/")
        with db.write(durable=True):
            lifecycle.require_idle(task)
            guards.take(task, Step.DELETE, waived_by)
            access.save(
                task,
                trashed_at=timezone.now(),
                trashed_with_project=with_project,
                trash_note=NOT_MOVED_YET,
            )
            dependencies.hold_dependents(task)
            lifecycle.announce_status(task)
        try_to_move(task)


def delete_project(project: Project, waived_by: str = "") -> None:
    """The repository itself is never touched."""
    for task in project.tasks.all():
        guards.check(task, Step.DELETE, waived_by)
    for task in project.tasks.all():
        turns.stop_turn(task)
    # Each before those that it waits for, so that its planned start is neither due nor called off.
    for task in reversed(dependencies.in_order(project.tasks.all())):
        delete_task(task, with_project=True, waived_by=waived_by)
    _mark_project(project, trashed=True)
    vacate(Place(project))


def restore_task(task: Task) -> None:
    with access.lock(task, wait=git.QUICK_SECONDS):
        task.refresh_from_db()
        if not task.trashed_at:
            raise Refusal("not_in_trash", "This task is not in the trash.")
        if task.branch and not trashed_files.has_repository(task):
            message = f"There is no repository at {task.project.folder}. Put it back first."
            raise Refusal("repository_missing", message)
        # So it is, if this is cut short.
        access.save(task, trash_note=NOT_MOVED_YET, is_being_purged=False)
        try:
            trashed_files.move_back(task)
        except OSError as error:
            raise Refusal(
                "cannot_restore", f"The task's files could not be put back: {error}"
            ) from error
        with db.write(durable=True):
            guards.take(task, Step.RESTORE)
            _mark_project(task.project, trashed=False)
            access.save(
                task,
                trashed_at=None,
                trashed_with_project=False,
                trash_note="",
                active_at=timezone.now(),
                **dependencies.plan_on_return(task),
            )
            lifecycle.announce_status(task)


def restore_project(project: Project) -> None:
    _mark_project(project, trashed=False)
    deleted = Task.with_trash.filter(project=project, trashed_with_project=True)
    for task in dependencies.in_order(deleted):
        restore_task(task)


def restorable_projects() -> QuerySet[Project]:
    """Those in the trash, and those that are back without some tasks that went with them."""
    return Project.with_trash.filter(
        Q(trashed_at__isnull=False) | Q(tasks__trashed_with_project=True)
    ).distinct()


def purge_task(task: Task) -> None:
    """For good: its files, its refs and its transcript."""
    with access.lock(task, wait=git.QUICK_SECONDS):
        task.refresh_from_db()
        if not task.trashed_at:
            raise Refusal("not_in_trash", "Only a task in the trash can be deleted for good.")
        try_to_move(task)
        if _is_still_to_move(task):
            raise Refusal("cannot_remove", task.trash_note, retryable=True)
        access.save(task, is_being_purged=True)
        try:
            for folder in (trashed_files.folder_of(task), uploads_folder(task.pk)):
                folders.remove(folder)
            for change in task.shared_changes.all():
                watching.kept_file(change).unlink(missing_ok=True)
        except OSError as error:
            access.save(task, trash_note=f"Its files could not be removed: {error}")
            raise Refusal("cannot_remove", task.trash_note, retryable=True) from error
        if trashed_files.has_repository(task):
            snapshots.drop(task)
        with db.write(durable=True):
            guards.take(task, Step.PURGE)
            task.delete()


def sweep() -> None:
    expired = timezone.now() - KEEP_FOR
    for task in Task.with_trash.exclude(trashed_at=None):
        with suppress(Refusal):
            is_due = task.trashed_at and task.trashed_at < expired
            if is_due or task.is_being_purged:
                purge_task(task)
            elif task.trash_note:
                with access.lock(task, wait=0):
                    task.refresh_from_db()
                    try_to_move(task)
    with db.write():
        Project.with_trash.filter(trashed_at__lt=expired, tasks=None).delete()


def stop_and_wait(task: Task) -> None:
    turns.stop_turn(task)
    deadline = time.monotonic() + _STOP_SECONDS
    while task.turns.live().exists() and time.monotonic() < deadline:
        time.sleep(0.02)


def _mark_project(project: Project, *, trashed: bool) -> None:
    with db.write(durable=True):
        Project.with_trash.filter(pk=project.pk).update(
            trashed_at=timezone.now() if trashed else None
        )
        events.publish(ProjectChanged(project.pk))


def _is_still_to_move(task: Task) -> bool:
    return bool(task.trash_note) and not task.is_being_purged


def try_to_move(task: Task) -> None:
    """Only once: after that, whatever has its branch's name or its path is someone else's."""
    if not task.trashed_at or not _is_still_to_move(task):
        return
    vacate(Place.of(task))
    try:
        trashed_files.move_in(task)
    except (OSError, Refusal) as error:
        access.save(task, trash_note=f"Its files are still at {task.worktree}: {error}")
    else:
        access.save(task, trash_note="")
