from datetime import datetime

from django.utils import timezone

from orchestrator.core import db, events
from orchestrator.core.errors import BadInput
from orchestrator.core.shortcuts import only_if_any
from tasks.events import TaskChanged
from tasks.models import Task
from tasks.worktrees import access


def mark_seen(task: Task) -> None:
    access.save(task, seen_at=timezone.now())


def snooze(task: Task, until: datetime | None) -> None:
    """Hide what it needs now. Whatever it needs later still shows. With no time, wake it."""
    if until and until <= timezone.now():
        raise BadInput("in_the_past", "Choose a time to come.")
    access.save(task, snoozed_at=timezone.now() if until else None, snoozed_until=until)


@only_if_any(Task.objects.filter(snoozed_at__isnull=False))
def wake_due() -> None:
    due = Task.objects.filter(snoozed_at__isnull=False, snoozed_until__lte=timezone.now())
    if due.exists():
        with db.write():
            for pk in due.values_list("pk", flat=True):
                events.publish(TaskChanged(pk))
            due.update(snoozed_at=None)
