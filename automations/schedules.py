"""Makes a fresh task each time that a schedule comes due."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.utils import timezone

from agents import connections
from automations import cron, schedule_runs
from automations.models import Outcome, Schedule
from orchestrator.core import db
from orchestrator.core.db import RareRows
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from projects.models import Project
from tasks import actions, commands, transcript
from tasks.models import Task
from tasks.turns.actions import send_message

RUNS_KEPT = 100
_ACTIVE = RareRows(Schedule.objects.exclude(next_at=None).filter(project__trashed_at=None))


def now() -> datetime:
    """The schedules' clock, which tests replace."""
    return timezone.now()


def save(project: Project, known: Schedule | None, **values: Any) -> Schedule:
    schedule = known or Schedule(project=project)
    timing = (schedule.cron, schedule.time_zone)
    for name, value in values.items():
        setattr(schedule, name, value)
    agent = _choices(schedule)["agent"]
    commands.require_runnable(project, agent, schedule.description)
    with db.write(durable=True):
        schedule.save(update_fields=list(values) if known else None)
        schedule.refresh_from_db()
        if not known or (schedule.next_at and timing != (schedule.cron, schedule.time_zone)):
            resume(schedule)
    return schedule


def _choices(schedule: Schedule) -> dict[str, Any]:
    """This may ask the agent for its models, so call it outside a transaction."""
    project, names = schedule.project, ("model", "reasoning", "permission_mode")
    chosen = {name: value for name in names if (value := getattr(schedule, name))}
    chosen["agent"] = schedule.agent or project.default_agent
    return chosen | connections.settle_choices(project.default_choices, chosen)


def next_runs(schedule: Schedule) -> list[datetime]:
    if not (first := schedule.next_at):
        return []
    return [first, *cron.next_times(schedule.cron, schedule.time_zone, first, 2)]


def resume(schedule: Schedule) -> None:
    first = next(cron.times_after(schedule.cron, schedule.time_zone, now()), None)
    schedule_runs.store(schedule, next_at=first, failures=0, gave_up_at=None)


def pause(schedule: Schedule) -> None:
    schedule_runs.store(schedule, next_at=None, gave_up_at=None)


def remove(schedule: Schedule) -> None:
    """Its tasks stay."""
    with db.write(durable=True):
        pause(schedule)
        schedule.delete()


def run_now(schedule: Schedule) -> Task:
    choices = _choices(schedule)
    with db.write(durable=True):
        task = _add_run(schedule, now(), 0, **choices)
    send_message(task)
    return task


def _add_run(schedule: Schedule, due_at: datetime, missed: int, **values: Any) -> Task:
    task = actions.create_task(
        schedule.project,
        title=schedule.title,
        description=schedule.description,
        budget_usd=schedule.budget_usd,
        **values,
    )
    task.update(is_typed=True)  # its command was looked up when the schedule was saved
    schedule.runs.create(task=task, due_at=due_at, missed=missed)
    schedule_runs.store(schedule, last_task=task)
    return task


class RunSchedule(Job):
    """Delivery: exactly once. The transaction that makes a run's task moves the next time on.

    After downtime, only the latest time that was missed gets a run.
    """

    pause = 0.5

    def due(self) -> Iterator[int]:
        return (each.pk for each in _ACTIVE.filter(next_at__lte=now()))

    def run(self, row_id: int, run: Run) -> None:
        for schedule in _ACTIVE.filter(pk=row_id, next_at__lte=now()):
            _dispatch(schedule)


def _dispatch(schedule: Schedule) -> None:
    planned, moment, trouble = schedule.next_at, now(), ""
    assert planned
    latest, missed, following = planned, 0, None
    for following in cron.times_after(schedule.cron, schedule.time_zone, planned):
        if following > moment:
            break
        latest, missed = following, missed + 1
    is_free = schedule_runs.make_way(schedule)
    try:
        choices = _choices(schedule)
        connections.get(choices["agent"])
    except Refusal as refusal:  # its agent or model is gone, which no later run would mend
        choices, trouble = {}, refusal.message
    with db.write(durable=True):
        if not Schedule.objects.filter(pk=schedule.pk, next_at=planned).update(next_at=following):
            return  # the person has changed it meanwhile
        if not is_free:
            schedule.runs.create(due_at=latest, missed=missed, outcome=Outcome.SKIPPED)
        elif trouble:
            transcript.notice(_add_run(schedule, latest, missed), f"It was not started. {trouble}")
            schedule_runs.record(schedule.runs.all()[0], Outcome.FAILED, trouble, gives_up=True)
        else:
            _add_run(schedule, latest, missed, auto_start=True, **choices)
        old = schedule.runs.values_list("pk", flat=True)[RUNS_KEPT:]
        schedule.runs.filter(pk__in=list(old)).exclude(outcome=Outcome.UNDER_WAY).delete()
