"""One thing at a time changes a task's worktree: a turn, or one of the person's actions."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from orchestrator.core import db, events, locks
from orchestrator.core.errors import Refusal
from tasks.events import TaskChanged, publish_worktree
from tasks.models import Task
from tasks.shared_state import watching
from tasks.turns import lifecycle


def lock(task: Task, wait: float) -> AbstractContextManager[None]:
    busy = "Something else is being done to this task's worktree. Try again in a moment."
    return locks.hold(f"task:{task.key}", wait=wait, busy=busy)


@contextmanager
def between_turns(task: Task) -> Iterator[None]:
    """Refuses during a turn. A message sent meanwhile has its turn wait."""
    lifecycle.require_idle(task)
    with lock(task, wait=5):
        task.refresh_from_db()
        if task.trashed_at:
            raise Refusal("in_trash", "This task is in the trash. Restore it first.")
        lifecycle.require_idle(task)
        try:
            with watching.watch(task, "an action on this task"):
                yield
        finally:
            announce(task)


def announce(task: Task) -> None:
    with db.write():
        events.publish(TaskChanged(task.pk))
        publish_worktree(task.pk)


def advance_epoch(task: Task) -> None:
    """Before its files may change, so that no earlier acceptance covers what they become."""
    with db.write(durable=True):
        Task.with_trash.filter(pk=task.pk).advance_epoch()
        events.publish(TaskChanged(task.pk))
    task.refresh_from_db(fields=["content_epoch"])


def save(task: Task, **values: object) -> None:
    """Only these fields, since others may be changing elsewhere."""
    with db.write(durable=True):
        Task.with_trash.filter(pk=task.pk).update(**values)
        events.publish(TaskChanged(task.pk))
    task.refresh_from_db(fields=list(values))
