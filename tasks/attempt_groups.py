"""Keeps a group of attempts whole as its tasks close, move or go to the trash."""

from orchestrator.core import db, events
from tasks.events import TaskChanged
from tasks.models import Task


def leave(task: Task) -> None:
    """The task stands alone from now on. So does the other, if only one is left."""
    with db.write():
        first = Task.with_trash.filter(pk=task.pk, first_attempt__isnull=False)
        together = Task.with_trash.filter(first_attempt__in=first.values("first_attempt"))
        if not (ids := list(together.order_by("pk").values_list("pk", flat=True))):
            return
        others = [pk for pk in ids if pk != task.pk]
        Task.with_trash.filter(pk__in=ids).update(first_attempt=None)
        if others[1:]:
            Task.with_trash.filter(pk__in=others).update(first_attempt=others[0])
        for pk in ids:
            events.publish(TaskChanged(pk))
