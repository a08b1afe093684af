"""Works through chosen tasks a few at a time, until a set time and within a budget."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from agents import registry
from agents.events import FailureKind
from agents.models import OneShot
from agents.spending import Total
from automations.models import NightShift
from orchestrator.core import db
from orchestrator.core.db import RareRows
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from tasks import actions, attention, budgets, start_holds, transcript
from tasks.attention import Wait
from tasks.budgets import Budget
from tasks.models import OWN_ROW, Status, Task, Turn
from tasks.start_holds import StartHold
from tasks.turns import actions as turns

OF_SHIFT = "shift_budget"
_RUNNING = RareRows(NightShift.objects.filter(ended_at=None))
_ANY = RareRows(NightShift.objects.all())


def candidates() -> QuerySet[Task]:
    """A chain starts its own steps, and a planned start is kept."""
    unplanned = Task.objects.exclude(start_holds.HAS_PLANNED_START)
    return unplanned.filter(OWN_ROW, status=Status.NOT_STARTED, step=None)


def begin(task_ids: Sequence[int], **values: Any) -> NightShift:
    with db.write(durable=True):
        if _RUNNING.exists():
            raise Refusal("shift_running", "A night shift is running. End it first.")
        chosen = candidates().in_bulk(task_ids)
        if others := set(task_ids) - chosen.keys():
            message = f"Task {min(others)} has started, starts by itself, or does not exist."
            raise Refusal("already_started", message)
        NightShift.objects.all().delete()
        tasks = [*chosen.values(), *Task.objects.filter(first_attempt__in=chosen)]
        (shift := NightShift.objects.create(**values)).tasks.set(tasks)
        for task in tasks:
            task.announce()
    return shift


def end(shift: NightShift) -> None:
    """Turns that are running go on, but no failed one is tried again by itself."""
    with db.write(durable=True):
        NightShift.objects.filter(pk=shift.pk, ended_at=None).update(ended_at=timezone.now())
        _call_off_retries(shift)


def _call_off_retries(shift: NightShift) -> None:
    for task in shift.tasks.all():
        task.update(resume_at=None)


def dismiss(shift: NightShift) -> None:
    with db.write(durable=True):
        if not shift.ended_at:
            end(shift)
        for task in shift.tasks.all()[:1]:
            task.announce()
        shift.delete()


def current() -> NightShift | None:
    return next(iter(_ANY.filter()), None)


def _spent(shift: NightShift) -> Total:
    ids = list(
        NightShift.tasks.through.objects.filter(nightshift=shift).values_list("task", flat=True)
    )
    jobs = OneShot.objects.filter(task_number__in=ids)
    return budgets.spent_by(Turn.objects.filter(task__in=ids), jobs)


def _budget(shift: NightShift) -> Budget | None:
    def set_limit(limit: Decimal) -> None:
        NightShift.objects.filter(pk=shift.pk).update(budget_usd=limit)

    if shift.budget_usd is None:
        return None
    return Budget(OF_SHIFT, "The night shift’s budget", shift.budget_usd, _spent(shift), set_limit)


def budget_of(task: Task) -> Budget | None:
    """It holds until the shift is dismissed, so that ending it lifts no limit."""
    return next(map(_budget, _ANY.filter(tasks=task)), None)


def _next_move(shift: NightShift) -> Callable[[], None] | None:
    """From rows alone."""
    listed = start_holds.with_start_hold(shift.tasks.open().for_lists())
    tasks = list(listed.order_by("-priority", "pk"))
    started = [task for task in tasks if task.turn_state]
    limited = [task for task in started if task.turn_failure == FailureKind.USAGE_LIMIT]
    # A question or a failure parks its task. One that is about to be tried again keeps its place.
    busy = [
        task
        for task in started
        if not (task.has_come_to_rest or task.open_card_kind or task in limited)
    ]
    waiting = [task for task in tasks if task.status == Status.NOT_STARTED and not task.start_hold]
    is_paused = any(task.turn_failure == OF_SHIFT for task in started)
    retried = [task for task in started if task.resume_at]
    if timezone.now() >= shift.ends_at and retried:
        return partial(_call_off_retries, shift)
    if timezone.now() >= shift.ends_at or not (waiting or retried):
        return None if busy or is_paused else partial(end, shift)
    # Over its budget with nothing paused, it starts one more, which pauses at once and so asks.
    is_spent = (budget := _budget(shift)) and budget.is_reached
    if len(busy) >= shift.at_once or (is_spent and (busy or is_paused)):
        return None
    at_limit = {task.agent for task in limited if task.resume_at} | _handed_from(shift)
    for task in [*(each for each in limited if each.resume_at), *waiting]:
        for agent in filter(None, (task.agent, shift.other_agent)):
            if agent not in at_limit and start_holds.for_spending(agent) == StartHold.NONE:
                return partial(_start, task, agent)
    return None


def _handed_from(shift: NightShift) -> set[str]:
    """With another agent at hand, one that has met its limit gets nothing more in this shift."""
    failed = Turn.objects.filter(task__in=shift.tasks.all(), failure=FailureKind.USAGE_LIMIT)
    agents = set(failed.values_list("agent", flat=True)) if shift.other_agent else set()
    return agents - {shift.other_agent}


def _start(task: Task, agent: str) -> None:
    try:
        if agent != task.agent:
            news = f"{task.agent_label} is at its limit, so {registry.label(agent)} takes over."
            actions.update_task(task, agent=agent)
            transcript.notice(task, news)
        if task.turn_state:
            turns.retry_turn(task)
        else:
            turns.send_message(task)
    except Refusal as refusal:
        with db.write(durable=True):
            NightShift.tasks.through.objects.filter(task=task).delete()
            transcript.notice(task, f"It is left out of the night shift. {refusal.message}")


class AdvanceNightShift(Job):
    """Delivery: at least once. Each move is worked out anew from the tasks' own rows."""

    pause = 0.5

    def due(self) -> Iterator[int]:
        return (shift.pk for shift in _RUNNING.filter() if _next_move(shift))

    def run(self, row_id: int, run: Run) -> None:
        for shift in _RUNNING.filter(pk=row_id):
            if move := _next_move(shift):
                move()


def waits(tasks: QuerySet[Task]) -> Iterator[Wait]:
    for shift in _RUNNING.filter():
        for pk in tasks.filter(pk__in=shift.tasks.all(), status=Status.NOT_STARTED).values_list(
            "pk", flat=True
        ):
            yield Wait(pk, "In line for the night shift, until", shift.ends_at)


@dataclass(frozen=True)
class Summary:
    shift: NightShift
    groups: dict[str, list[Task]]
    spent: Total

    @property
    def labelled(self) -> list[tuple[str, list[Task]]]:
        return [(GROUPS[name], tasks) for name, tasks in self.groups.items() if tasks]


GROUPS = {
    "ready": "Ready",
    "needs_you": "Need you",
    "working": "Working",
    "not_reached": "Not reached",
    "done": "Done, or changed nothing",
}


def summary(shift: NightShift) -> Summary:
    groups: dict[str, list[Task]] = {name: [] for name in GROUPS}
    for task in attention.load(shift.tasks.for_lists().order_by("pk")):
        groups[_group_of(task)].append(task)
    return Summary(shift, groups, _spent(shift))


def _group_of(task: Task) -> str:
    if (need := task.needs[0].kind if task.needs else "finished") != "finished":
        return "ready" if need in ("ready", "attempts") else "needs_you"
    if task.is_closed or task.has_come_to_rest:
        return "done"
    return "working" if task.turn_state else "not_reached"
