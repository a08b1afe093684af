"""Sorts every project's tasks into the Work Center's sections. A task is in at most one."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.urls import reverse
from django.utils import timezone

from tasks import attention, hooks
from tasks.attention import Item, Wait
from tasks.models import OWN_ROW, Status, Task, TurnState

PAGE_SIZE = 30
RECENT = timedelta(days=7)
# The inbox's order. Failures, and any other kind, come after the blocked agents.
_BLOCKED, _FAILED, _READY, _FINISHED = range(4)
_URGENCY = {
    **dict.fromkeys(("question", "permission", "review"), _BLOCKED),
    **dict.fromkeys(("ready", "chain_review", "attempts"), _READY),
    "finished": _FINISHED,
}


@dataclass(frozen=True)
class Need:
    """One task with its items, or one outage with every task that it hit."""

    tasks: list[Task]
    items: list[Item]

    @property
    def task(self) -> Task:
        return self.tasks[0]

    @property
    def first(self) -> Item:
        return self.items[0]

    @property
    def urgency(self) -> int:
        return _urgency(self.items)

    @property
    def shown_items(self) -> list[Item]:
        continued = {item.continues for item in self.items}
        return [item for item in self.items if item.kind not in continued]

    @property
    def newest(self) -> Item:
        return max(self.items, key=lambda item: item.since)

    @property
    def since(self) -> datetime:
        return min(item.since for item in self.items)

    @property
    def raised_at(self) -> datetime:
        """When this need last arose. The end of a snooze counts as arising again."""
        woke_at = None if self.task.is_snoozed else self.task.snoozed_until
        return max(filter(None, (self.newest.since, woke_at)))

    @property
    def key(self) -> str:
        woke = "" if self.raised_at == self.newest.since else f"-{self.raised_at.timestamp():.0f}"
        return self.newest.key + woke

    @property
    def title(self) -> str:
        return f"{len(self.tasks)} tasks" if self.tasks[1:] else self.task.title

    @property
    def url(self) -> str:
        return reverse("work") if self.tasks[1:] else self.first.url or self.task.get_absolute_url()


@dataclass(frozen=True)
class Row:
    task: Task
    wait: Wait | None = None


@dataclass(frozen=True)
class Center:
    need_count: int
    entries: list[Need]
    working: list[Row]
    waiting: list[Row]
    finished: list[Row]
    has_more: bool

    @property
    def pressing(self) -> list[Need]:
        return [each for each in self.entries if each.urgency < _READY]

    @property
    def ready(self) -> list[Need]:
        return [each for each in self.entries if each.urgency == _READY]

    @property
    def clean(self) -> list[Task]:
        """The ready tasks with no conflict and no flag."""
        ready = (each for each in self.ready if each.first.kind == "ready")
        tasks = (each.task for each in ready if each.first.subject.lands_as_it_is)
        return [task for task in tasks if task.facts.is_clean]

    @property
    def unread(self) -> list[Need]:
        return [each for each in self.entries if each.urgency == _FINISHED]


def _urgency(items: list[Item]) -> int:
    return _URGENCY.get(items[0].kind, _FAILED)


def by_age(items: list[Item]) -> tuple[int, datetime]:
    return 0, min(item.since for item in items)


def by_urgency(items: list[Item]) -> tuple[int, datetime]:
    return _urgency(items), min(item.since for item in items)


def next_after(task: Task) -> str:
    """The address of the next change that is ready to land, or else of the Work Center."""
    needs = group_needs(attention.of_all(), order=by_urgency)
    others = (each for each in needs if each.urgency == _READY and each.task != task)
    return next((each.url for each in others), reverse("work"))


def group_needs(
    needs: dict[int, list[Item]],
    chosen: slice = slice(None),
    order: Callable[[list[Item]], tuple[int, datetime]] = by_age,
) -> list[Need]:
    """One `Need` for each task, or for each outage."""
    groups: dict[object, list[int]] = defaultdict(list)
    for pk in sorted(needs, key=lambda pk: order(needs[pk])):
        groups[needs[pk][0].outage or pk].append(pk)
    shown = list(groups.values())[chosen]
    tasks = _tasks([pk for group in shown for pk in group])
    return [
        Need([tasks[pk] for pk in group], needs[group[0]][: 1 if group[1:] else None])
        for group in shown
        if tasks.keys() >= set(group)  # a task may have been deleted between the two reads
    ]


def read(limit: int = PAGE_SIZE) -> Center:
    everything = Task.objects.all()
    needs = attention.of_all()
    running = everything.filter(turns__state=TurnState.RUNNING).order_by("pk")
    shown_as = (first or pk for pk, first in running.values_list("pk", "first_attempt"))
    working = [pk for pk in dict.fromkeys(shown_as) if pk not in needs]
    everything = everything.filter(OWN_ROW)
    waits: dict[int, Wait] = {}
    for source in hooks.WAITS:
        for wait in source(everything):
            if wait.task_id not in needs and wait.task_id not in working:
                waits.setdefault(wait.task_id, wait)
    placed = {*needs, *working, *waits}
    recent = everything.exclude(status__in=(Status.SUGGESTED, Status.NOT_STARTED))
    recent = recent.filter(active_at__gt=timezone.now() - RECENT).order_by("-active_at")
    candidates = recent.values_list("pk", flat=True)[: len(placed) + limit + 1]
    finished = [pk for pk in candidates if pk not in placed]
    sections = (working, list(waits), finished)
    tasks = _tasks([pk for section in sections for pk in section[:limit]])
    rows = (
        [Row(tasks[pk], waits.get(pk)) for pk in section[:limit] if pk in tasks]
        for section in sections
    )
    count = attention.count(needs.values())
    has_more = max(count, *map(len, sections)) > limit
    entries = group_needs(needs, slice(limit), by_urgency)
    return Center(count, entries, next(rows), next(rows), next(rows), has_more)


def _tasks(ids: list[int]) -> dict[int, Task]:
    if not ids:
        return {}
    listed = Task.objects.for_lists().select_related("project").defer("project__context")
    return {task.pk: task for task in listed.filter(pk__in=ids)}
