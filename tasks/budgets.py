"""Pauses a task's work when a budget is reached. Its files, session and queue stay as they are."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime, time
from decimal import Decimal
from functools import partial
from typing import Any

from django.db.models import QuerySet, Sum
from django.utils import timezone

from agents import spending
from agents.models import OneShot, Preferences
from agents.spending import Total
from orchestrator.core import db, environment
from tasks import hooks, tallies
from tasks.models import Tally, TallyKind, Task, Turn

OF_TASK, OF_DAY = "budget", "daily_budget"
CENT = Decimal("0.01")


@dataclass(frozen=True)
class Budget:
    code: str  # the failure of a turn that it pauses; each ends in "budget"
    name: str
    limit: Decimal
    spent: Total
    set_limit: Callable[[Decimal], None]

    @property
    def is_reached(self) -> bool:
        return self.spent.known_cost >= self.limit

    @property
    def news(self) -> str:
        limit = f"{self.limit:,.2f}" if self.limit >= CENT else f"{self.limit.normalize():f}"
        return f"{self.name} of ${limit} is reached, with {self.spent.cost} spent."


def spent_by(turns: QuerySet[Turn], *others: QuerySet[Any]) -> Total:
    """With what the live ones among `turns` are estimated to have cost beyond their own count."""
    total = sum(map(spending.total, others), spending.total(turns))
    accrued = turns.live().aggregate(all=Sum("accrued_cost"))["all"] or 0  # type: ignore[attr-defined]
    return replace(total, known_cost=total.known_cost + accrued)


def spent_on(task: Task) -> Total:
    return spent_by(task.turns.all(), OneShot.objects.filter(task_number=task.pk))


def spent_today() -> Total:
    today = tallies.today()
    midnight = datetime.combine(today, time(), environment.persons_time_zone())
    ended = Tally.objects.filter(kind=TallyKind.TURN, day=today)
    return spent_by(Turn.objects.live(), ended, OneShot.objects.filter(created_at__gte=midnight))


def of_today(_: Task | None = None) -> Budget | None:
    if (usual := (chosen := Preferences.current()).daily_budget_usd) is None:
        return None
    raised = chosen.raised_budget_usd if chosen.raised_on == tallies.today() else None
    return Budget(OF_DAY, "Today’s budget", raised or usual, spent_today(), _raise_for_today)


def _raise_for_today(limit: Decimal) -> None:
    Preferences.objects.update(raised_budget_usd=limit, raised_on=tallies.today())


def of_task(task: Task) -> Budget | None:
    task.refresh_from_db(fields=["budget_usd"])
    if task.budget_usd is None:
        return None
    spent = spent_on(task)
    return Budget(OF_TASK, "This task’s budget", task.budget_usd, spent, partial(_set_own, task))


def _set_own(task: Task, limit: Decimal) -> None:
    task.update(budget_usd=limit)


def all_of(task: Task) -> list[Budget]:
    return list(filter(None, (budget_of(task) for budget_of in hooks.BUDGETS)))


def pause_if_reached(turn: Turn) -> bool:
    """Ask the turn to stop, as the person's Stop does, so that nothing follows by itself."""
    if budget := next((each for each in all_of(turn.task) if each.is_reached), None):
        with db.write(durable=True):
            Turn.objects.filter(pk=turn.pk, stop_requested_at=None).update(
                stop_requested_at=timezone.now(), failure=budget.code, last_words=budget.news
            )
    return budget is not None
