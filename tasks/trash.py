"""Deleted tasks and projects, kept whole for a while.

The row is marked first. Moving the files follows, in steps that can each be done again, so the
sweep finishes what a crash or a locked folder cut short.
"""

import time
from contextlib import suppress
from datetime import timedelta

from django.db.models import Q, QuerySet
from django.utils import timezone

from orchestrator.core import db, events, folders, git
from orchestrator.core.errors import Refusal
from projects.models import Project, ProjectChanged
from tasks import dependencies, guards, idle, statuses
from tasks.guards import Operation
from tasks.models import Task, TrashState, uploads_folder
from tasks.places import Place, end_processes_in
from tasks.turns import actions as turns
from worktrees import branch_names, inventory, snapshots, trashed_files
from worktrees.inventory import Inventory
from worktrees.shared_state import watching

KEEP_FOR = timedelta(days=30)
_STOP_SECONDS = 15


def delete_task(task: Task, *, with_project: bool = False, waived_by: str = "") -> None:
    guards.check(task, Operation.DELETE, waived_by)
    stop_and_wait(task)
    with idle.between_turns(task):
        guards.prepare(task, Operation.DELETE)
        with suppress(Refusal):  # clear refs from a deletion that a restored database has forgotten
            if task.checkout.branch and task.checkout.tip():
                snapshots.drop_refs(task.checkout, "trash/")
        with db.write(durable=True):
            idle.require_idle(task)
            guards.begin(task, Operation.DELETE, waived_by)
            task.update(
                trashed_at=timezone.now(),
                trashed_with_project=with_project,
                trash_state=TrashState.MOVING,
            )
            task.checkout.update(removal_error="")
            dependencies.cancel_dependents_starts(task)
            statuses.announce(task)
        move_files_to_trash(task)


def delete_project(project: Project, waived_by: str = "") -> None:
    """Move the project and its tasks to the trash. The repository itself stays where it is."""
    for task in project.tasks.all():
        guards.check(task, Operation.DELETE, waived_by)
    for task in project.tasks.all():
        turns.stop_turn(task)
    # Delete dependents before their blockers, so that no planned start fires or is cancelled.
    for task in reversed(dependencies.in_order(project.tasks.all())):
        delete_task(task, with_project=True, waived_by=waived_by)
    _mark_project(project, trashed=True)
    end_processes_in(Place(project))


def restore_task(task: Task) -> None:
    with task.checkout.lock(wait=git.QUICK_SECONDS):
        task.refresh_from_db()
        if not task.trashed_at:
            raise Refusal("not_in_trash", "This task is not in the trash.")
        if task.checkout.branch and not trashed_files.has_repository(task.checkout):
            message = f"There is no repository at {task.project.folder}. Put it back first."
            raise Refusal("repository_missing", message)
        # If this is cut short, the sweep moves the files into the trash again.
        task.update(trash_state=TrashState.MOVING)
        task.checkout.update(removal_error="")
        try:
            trashed_files.move_back(
                task.checkout, task.trash_folder, branch_names.stem_for(task.pk, task.title)
            )
        except OSError as error:
            raise Refusal(
                "cannot_restore", f"The task's files could not be put back: {error}"
            ) from error
        with db.write(durable=True):
            guards.begin(task, Operation.RESTORE)
            _mark_project(task.project, trashed=False)
            task.update(
                trashed_at=None,
                trashed_with_project=False,
                trash_state=TrashState.KEPT,
                active_at=timezone.now(),
                **dependencies.planned_start_changes(task),
            )
            statuses.announce(task)


def restore_project(project: Project) -> None:
    _mark_project(project, trashed=False)
    deleted = Task.with_trash.filter(project=project, trashed_with_project=True)
    for task in dependencies.in_order(deleted):
        restore_task(task)


def restorable_projects() -> QuerySet[Project]:
    """Projects in the trash, and restored projects with tasks that were deleted along with them."""
    return Project.with_trash.filter(
        Q(trashed_at__isnull=False) | Q(tasks__trashed_with_project=True)
    ).distinct()


def purge_task(task: Task) -> None:
    """Permanently delete a trashed task: its files, its refs and its transcript."""
    with task.checkout.lock(wait=git.QUICK_SECONDS):
        task.refresh_from_db()
        if not task.trashed_at:
            raise Refusal("not_in_trash", "Only a task in the trash can be deleted for good.")
        move_files_to_trash(task)
        if task.trash_state == TrashState.MOVING:
            raise Refusal("cannot_remove", task.trash_note, retryable=True)
        task.update(trash_state=TrashState.PURGING)
        try:
            for folder in (task.trash_folder, uploads_folder(task.pk)):
                folders.remove(folder)
            for change in task.checkout.shared_changes.all():
                watching.kept_file(change).unlink(missing_ok=True)
        except OSError as error:
            task.checkout.update(removal_error=f"Its files could not be removed: {error}")
            raise Refusal("cannot_remove", task.trash_note, retryable=True) from error
        if trashed_files.has_repository(task.checkout):
            snapshots.drop_refs(task.checkout)
        with db.write(durable=True):
            guards.begin(task, Operation.PURGE)
            task.delete()
            task.checkout.delete()


def sweep() -> None:
    expired = timezone.now() - KEEP_FOR
    for task in Task.with_trash.exclude(trashed_at=None):
        with suppress(Refusal):
            is_due = task.trashed_at and task.trashed_at < expired
            if is_due or task.trash_state == TrashState.PURGING:
                purge_task(task)
            elif task.trash_state == TrashState.MOVING:
                with task.checkout.lock(wait=0):
                    task.refresh_from_db()
                    move_files_to_trash(task)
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


def move_files_to_trash(task: Task) -> None:
    """Move the files to the trash, only once: later, the branch name and path may be reused."""
    if task.trash_state != TrashState.MOVING:
        return
    end_processes_in(Place.of(task))
    try:
        trashed_files.move_in(task.checkout, task.trash_folder)
    except (OSError, Refusal) as error:
        task.checkout.update(removal_error=f"Its files are still at {task.checkout.path}: {error}")
    else:
        task.checkout.update(removal_error="")
        task.update(trash_state=TrashState.TRASHED)


def work_held_in(project: Project) -> list[tuple[Task, Inventory]]:
    """The tasks that hold something which exists nowhere else, with what that is."""
    found = ((task, inventory.take_inventory(task.checkout)) for task in project.tasks.all())
    return [(task, held) for task, held in found if held.files or held.unsaved]
