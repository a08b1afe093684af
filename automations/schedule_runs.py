"""Records how a schedule's run ended, and closes one that has changed nothing."""

from collections.abc import Iterator
from contextlib import suppress

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from automations.models import Outcome, Schedule, ScheduleRun
from orchestrator.core import db
from orchestrator.core.db import RareRows
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from orchestrator.core.text import clip
from tasks import actions, reclaiming
from tasks.attention import Item, Suppression
from tasks.models import Role, Status, Task, TurnState
from worktrees import changes, inventory
from worktrees.staging import SnapshotPurpose

MOST_FAILURES = 3
_FAILED = (TurnState.FAILED, TurnState.INTERRUPTED)
_UNDER_WAY = RareRows(ScheduleRun.objects.filter(outcome=Outcome.UNDER_WAY))
_GIVEN_UP = RareRows(Schedule.objects.exclude(gave_up_at=None))


def store(schedule: Schedule, **values: object) -> None:
    with db.write(durable=True):
        Schedule.objects.filter(pk=schedule.pk).update(**values)
        schedule.refresh_from_db()
        if schedule.last_task:
            schedule.last_task.announce()


def _open_task(task_id: int | None) -> Task | None:
    return Task.objects.open().with_activity().filter(pk=task_id or 0).first()


class SettleScheduleRun(Job):
    """Delivery: at least once. The outcome is stored last, after its task is closed."""

    pause = 0.5
    transient_refusals = ("busy", "turn_running")

    def due(self) -> Iterator[int]:
        if runs := list(_UNDER_WAY.filter()):
            tasks = Task.objects.open().for_lists().in_bulk([each.task_id for each in runs])
            yield from (
                each.pk
                for each in runs
                if not (task := tasks.get(each.task_id)) or task.has_come_to_rest
            )

    def run(self, row_id: int, run: Run) -> None:
        for row in _UNDER_WAY.filter(pk=row_id):
            if not (task := _open_task(row.task_id)):
                record(row, Outcome.LEFT_OPEN)
            elif task.turn_state in _FAILED:
                record(row, Outcome.FAILED, task.turns.latest("pk").last_words)
            elif task.has_come_to_rest:
                replies = task.messages.filter(role=Role.ASSISTANT, sub_agent="")
                reply = replies.values_list("text", flat=True).last() or ""
                is_closed = task.turn_state == TurnState.OK and _close_if_empty(task, Status.DONE)
                record(row, Outcome.UNCHANGED if is_closed else Outcome.LEFT_OPEN, reply)


def record(run: ScheduleRun, outcome: Outcome, reply: str = "", *, gives_up: bool = False) -> None:
    with db.write(durable=True):
        ScheduleRun.objects.filter(pk=run.pk).update(outcome=outcome, reply=clip(reply, 20_000))
        for schedule in Schedule.objects.filter(pk=run.schedule_id):
            store(schedule, failures=schedule.failures + 1 if outcome == Outcome.FAILED else 0)
            if gives_up or schedule.failures >= MOST_FAILURES:
                store(schedule, next_at=None, gave_up_at=timezone.now())


def _close_if_empty(task: Task, status: Status) -> bool:
    """Never one that has work, asks something, or that the person has written to."""
    is_wanted = task.open_card_kind or task.queued or task.messages.filter(role=Role.USER)[1:]
    with suppress(Refusal):  # such as a review that it waits for
        work = changes.current(task.checkout, purpose=SnapshotPurpose.READ)
        if not (is_wanted or (work and work.files)):
            actions.update_task(task, status=status)
            actions.mark_seen(task)
            with suppress(Refusal):  # an ignored file may be the run's report
                if not inventory.take_inventory(task.checkout).ignored:
                    reclaiming.reclaim(task)
            return True
    return False


def make_way(schedule: Schedule) -> bool:
    """Whether the next run may begin. It replaces one that failed and left nothing."""
    if not (last := _open_task(schedule.last_task_id)):
        return True
    is_recorded = schedule.runs.filter(task=last, outcome=Outcome.FAILED).exists()
    has_failed = is_recorded and last.turn_state in (*_FAILED, None) and not last.resume_at
    return has_failed and _close_if_empty(last, Status.CANCELLED)


def needs(tasks: QuerySet[Task]) -> Iterator[Item | Suppression]:
    for run in _UNDER_WAY.filter(task__in=tasks):
        yield Suppression(run.task_id or 0, "finished")  # it may be about to close itself
    for schedule in _GIVEN_UP.filter(last_task__in=tasks):
        failure = schedule.runs.filter(outcome=Outcome.FAILED).first()
        yield Item(
            schedule.last_task_id or 0,
            "schedule_paused",
            "Schedule paused",
            schedule.gave_up_at or timezone.now(),
            failure.reply if failure else "",
            "automations/schedules.html#paused",
            schedule,
            covers="turn_failure",
            url=reverse("automations", args=[schedule.project_id]),
        )
