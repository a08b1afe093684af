"""Lets other apps refuse an operation on a task, and do their part in it.

An action calls `check` first, `prepare` just before its transaction, and `begin` inside that.
A page that only asks whether an operation would be refused calls `objection`, which writes nothing.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto

from django.db import connection

from orchestrator.core.errors import Refusal
from tasks import hooks
from tasks.models import Task


class Operation(Enum):
    START = auto()
    CLOSE = auto()
    CANCEL = auto()  # a cancellation is also checked as CLOSE
    REOPEN = auto()
    CHANGE_BASE = auto()
    REWRITE_BRANCH = auto()
    REQUIRE_REVIEW = auto()
    RECLAIM = auto()
    DELETE = auto()
    RESTORE = auto()
    MOVE = auto()
    PURGE = auto()


@dataclass(frozen=True)
class Attempt:
    task: Task
    operation: Operation
    waived_by: str = ""  # the person who has waived the task's required reviews
    reads_files: bool = False  # whether a guard may look at the worktree, and not only at rows


def reconcile(task: Task) -> None:
    """Bring the rows that guards read up to date with the task's files."""
    if not connection.in_atomic_block:
        for hook in hooks.RECONCILE:
            hook(task)


def check(task: Task, operation: Operation, waived_by: str = "") -> None:
    reconcile(task)
    _ask_guards(Attempt(task, operation, waived_by))


def prepare(task: Task, operation: Operation) -> None:
    for hook in hooks.BEFORE_OPERATION:
        hook(Attempt(task, operation))


def begin(task: Task, operation: Operation, waived_by: str = "") -> None:
    _ask_guards(attempt := Attempt(task, operation, waived_by))
    for hook in hooks.ON_OPERATION:
        hook(attempt)


def objection(task: Task, operation: Operation) -> Refusal | None:
    try:
        _ask_guards(Attempt(task, operation, reads_files=not connection.in_atomic_block))
    except Refusal as refusal:
        return refusal
    return None


def objections(tasks: Iterable[Task], operation: Operation) -> list[tuple[Task, Refusal]]:
    return [(task, found) for task in tasks if (found := objection(task, operation))]


def _ask_guards(attempt: Attempt) -> None:
    for guard in hooks.GUARDS:
        guard(attempt)
