"""Records the counts that Insights shows. Call each in the transaction of the event it counts."""

from datetime import date
from typing import Any

from django.utils import timezone

from agents.spending import Spending
from orchestrator.core import environment
from tasks.models import Tally, TallyKind, Task, Turn


def today() -> date:
    return timezone.localdate(timezone=environment.persons_time_zone())


def count_turn(turn: Turn) -> None:
    if turn.agent:
        spent = {field.name: getattr(turn, field.name) for field in Spending._meta.fields}
        _count(TallyKind.TURN, turn.task, agent=turn.agent, **spent)


def count_landing(task: Task, additions: int, deletions: int) -> None:
    _count(TallyKind.LANDING, task, additions=additions, deletions=deletions)


def count_suggestion(task: Task) -> None:
    _count(TallyKind.SUGGESTED, task, policy=task.suggested_under)


def count_acceptance(task: Task) -> None:
    counted = Tally.objects.filter(kind=TallyKind.ACCEPTED, task_number=task.pk)
    if task.suggested_under and not counted.exists():
        _count(TallyKind.ACCEPTED, task, policy=task.suggested_under)


def _count(kind: TallyKind, task: Task, **values: Any) -> None:
    about = {"project_id": task.project_id, "task_number": task.pk, "agent": task.agent}
    Tally.objects.create(kind=kind, day=today(), **(about | values))
