"""What tasks need from the person. Needs are computed from rows, so they cannot go stale."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import TYPE_CHECKING, Any

from django.apps import apps
from django.db.models import QuerySet
from django.utils import timezone

from tasks import hooks

if TYPE_CHECKING:
    from tasks.models import Task

_read: "ContextVar[list[dict[int, list[Item]]] | None]" = ContextVar("read", default=None)


@dataclass(frozen=True)
class Item:
    task_id: int
    kind: str
    label: str
    since: datetime
    summary: str
    template: str  # its controls in the Work Center
    subject: Any  # the row that it is about
    outage: str = ""  # items with the same outage are resolved together, and count as one
    covers: str = ""  # a kind of later item that this one hides for the same task
    continues: str = ""  # a kind of item that this one follows, with no second notification
    url: str = ""  # where it opens, if not at its task

    @property
    def key(self) -> str:
        kind = self.continues or self.kind
        return f"{self.outage or self.task_id}-{kind}-{self.since.timestamp():.3f}"


@dataclass(frozen=True)
class Suppression:
    """Hides a task's items of this kind that come from later sources, though the cause remains."""

    task_id: int
    kind: str


@dataclass(frozen=True)
class Wait:
    """Why a task is not progressing, when it needs nothing from the person."""

    task_id: int
    reason: str
    until: datetime | None = None


def collect(tasks: "QuerySet[Task]") -> dict[int, list[Item]]:
    """The needs of each task that has any. A snooze hides only needs that arose before it."""
    asleep = tasks.filter(snoozed_until__gt=timezone.now())
    snoozed_at = dict(asleep.values_list("pk", "snoozed_at"))
    found: dict[int, list[Item]] = {}
    needless: set[Suppression] = set()
    for item in chain.from_iterable(source(tasks) for source in hooks.ATTENTION):
        if isinstance(item, Suppression):
            needless.add(item)
            continue
        is_snoozed = (snoozed := snoozed_at.get(item.task_id)) and item.since <= snoozed
        if not is_snoozed and Suppression(item.task_id, item.kind) not in needless:
            found.setdefault(item.task_id, []).append(item)
            needless.add(Suppression(item.task_id, item.covers))
    return found


@contextmanager
def read_once() -> Iterator[None]:
    """Cache the needs during a page or a stream's batch, which asks often and writes nothing."""
    token = _read.set([])
    try:
        yield
    finally:
        _read.reset(token)


def of_all() -> dict[int, list[Item]]:
    everything = apps.get_model("tasks.Task").objects.all()  # the model imports this module
    if (read := _read.get()) is None:
        return collect(everything)
    if not read:
        read.append(collect(everything))
    return read[0]


def load(tasks: "Iterable[Task]") -> "list[Task]":
    """Fill in `Task.needs` for all these tasks, in a fixed number of queries."""
    if loaded := list(tasks):
        read, asked = _read.get(), [task.pk for task in loaded]
        needs = read[0] if read else collect(type(loaded[0]).objects.filter(pk__in=asked))
        for task in loaded:
            task.needs = needs.get(task.pk, [])
    return loaded


def count(needs: Iterable[list[Item]]) -> int:
    """Count the tasks with needs. Tasks whose first need is the same outage count as one."""
    return len({first.outage or first.task_id for first, *_ in needs})
