"""The one place where a task's status changes."""

from collections.abc import Collection

from orchestrator.core import db, events
from tasks import attempt_groups, cards, tallies
from tasks.events import TaskChanged
from tasks.models import CLOSED_STATUSES, Status, Task


def set_status(task: Task, to: str, *, only_from: Collection[str] = Status.values) -> None:
    """Nothing changes unless the status that is stored now is among `only_from`."""
    with db.write():
        row = Task.with_trash.filter(pk=task.pk)
        was = row.values_list("status", flat=True).get()
        if was == to or was not in only_from:
            return
        row.update(status=to)
        if was == Status.SUGGESTED and to != Status.CANCELLED:
            tallies.count_acceptance(task)
        if to in CLOSED_STATUSES:
            row.update(resume_at=None)
            cards.withdraw_open(task)
            attempt_groups.leave(task)
        announce(task)


def announce(task: Task) -> None:
    """Publish a change for the task and for its dependents, which it may now block or unblock."""
    for pk in (task.pk, *task.dependents.values_list("task", flat=True)):
        events.publish(TaskChanged(pk))
