"""Lets other apps hold a task back from a step.

A step is checked twice. First outside any transaction, where a guard may look at the checkout.
Then in the transaction that takes the step, where it reads only rows.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from django.db import connection

from orchestrator.core.errors import Refusal
from tasks import hooks
from tasks.models import Task


class Step(Enum):
    START = auto()
    CLOSE = auto()
    CANCEL = auto()  # besides CLOSE
    REOPEN = auto()
    PUBLISH = auto()  # as a pull request
    LAND = auto()
    UNBLOCK = auto()  # a dependent is about to start
    RECLAIM = auto()
    DELETE = auto()
    RESTORE = auto()
    MOVE = auto()
    PURGE = auto()


@dataclass(frozen=True)
class Passage:
    task: Task
    step: Step
    waived_by: str  # the person who has set aside whatever may be set aside
    rows_only: bool


def check(task: Task, step: Step, waived_by: str = "", *, rows_only: bool = False) -> None:
    for guard in hooks.GUARDS:
        guard(Passage(task, step, waived_by, rows_only or connection.in_atomic_block))


def objection(task: Task, step: Step, *, rows_only: bool = False) -> Refusal | None:
    try:
        check(task, step, rows_only=rows_only)
    except Refusal as refusal:
        return refusal
    return None


def objections(tasks: Iterable[Task], step: Step) -> list[tuple[Task, Refusal]]:
    return [(task, found) for task in tasks if (found := objection(task, step))]


def take(task: Task, step: Step, waived_by: str = "") -> None:
    """Call it in the step's transaction."""
    check(task, step, waived_by)
    for note in hooks.INTENTS:
        note(Passage(task, step, waived_by, rows_only=True))
