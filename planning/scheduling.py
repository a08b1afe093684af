"""Starts the tasks whose time has come and whose blockers have ended."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Any

from django.db import connection
from django.db.models import QuerySet

from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from orchestrator.core.lookup import find
from tasks import dependencies, start_holds, transcript
from tasks.actions import update_task
from tasks.attention import Wait
from tasks.models import UNSTARTED_STATUSES, Status, Task
from tasks.start_holds import StartHold
from tasks.turns import actions as turns
from tasks.turns import lifecycle


@cache
def _planned_sql() -> tuple[str, Any]:
    """Compiled once, since it is asked all the time."""
    planned = Task.objects.filter(start_holds.HAS_PLANNED_START, status=Status.NOT_STARTED)
    ordered = start_holds.with_start_hold(planned).order_by("-priority", "pk")
    return ordered.values_list("pk", "agent", "start_hold").query.sql_with_params()


def holds() -> dict[int, StartHold]:
    """What holds each task that has a planned start, by priority."""
    with connection.cursor() as cursor:
        cursor.execute(*_planned_sql())
        rows = cursor.fetchall()
    of_agent = cache(start_holds.for_spending)
    return {pk: StartHold(hold) or of_agent(agent) for pk, agent, hold in rows}


def held_starts(tasks: QuerySet[Task]) -> Iterator[Wait]:
    held = {pk: hold for pk, hold in holds().items() if hold}
    ids = tasks.filter(pk__in=held).values_list("pk", flat=True)
    return (Wait(pk, held[pk].label) for pk in ids)


class StartPlannedTask(Job):
    """Delivery: exactly once. The transaction that begins the first turn clears the plan."""

    cap = 1  # so that they start in the order of their priorities

    def due(self) -> Iterable[int]:
        return [pk for pk, hold in holds().items() if not hold]

    def run(self, row_id: int, run: Run) -> None:
        task = find(Task, row_id)
        dependencies.reconcile_blockers(task)
        with db.write(durable=True):
            if row_id in self.due():  # the person may have started or changed it meanwhile
                task.refresh_from_db()
                turns.add_opening(task)
                lifecycle.begin(task)

    def record_failure(self, row_id: int, refusal: Refusal) -> None:
        if refusal.code == "fault":  # such as a full disk, which is no reason to drop the plan
            super().record_failure(row_id, refusal)
            return
        with db.write(durable=True):
            for task in Task.objects.filter(pk=row_id):
                task.update(auto_start=False, start_at=None)
                news = f"This task will not start by itself. {refusal.message}"
                transcript.notice(task, news)


def start_one_after_another(ids: Sequence[int]) -> None:
    """Make each task wait for the one before, so that it starts from a base with that work."""
    with db.write(durable=True):
        tasks = Task.objects.filter(pk__in=ids)
        if started := tasks.exclude(status__in=UNSTARTED_STATUSES).first():
            raise Refusal("already_started", f"“{started}” has already started or ended.")
        previous: list[int] = []
        for task in dependencies.in_order(tasks, ids):
            blockers = [*dependencies.blocker_ids(task), *previous]
            update_task(task, status=Status.NOT_STARTED, depends_on=blockers, auto_start=True)
            previous = [task.pk]
