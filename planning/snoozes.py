from datetime import datetime

from django.db.models import QuerySet
from django.utils import timezone

from orchestrator.core import db
from orchestrator.core.errors import BadInput
from orchestrator.core.jobs.base import Job, Run
from tasks.models import Task


def snooze(task: Task, until: datetime | None) -> None:
    """Hide the task's current needs until `until`; new ones still show. None ends the snooze."""
    if until and until <= timezone.now():
        raise BadInput("in_the_past", "Choose a time to come.")
    task.update(snoozed_at=timezone.now() if until else None, snoozed_until=until)


class WakeSnoozedTask(Job):
    """Tells open pages that a snooze has run out. Delivery: at least once."""

    def due(self) -> "QuerySet[Task, int]":
        due = Task.objects.filter(snoozed_at__isnull=False, snoozed_until__lte=timezone.now())
        return due.values_list("pk", flat=True)

    def run(self, row_id: int, run: Run) -> None:
        with db.write():
            if row_id in self.due():
                Task.objects.get(pk=row_id).update(snoozed_at=None)
