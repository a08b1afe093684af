"""A project's tasks in columns, and what it means to move one to another."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db import models
from django.db.models import Count, QuerySet

from orchestrator.core.errors import Refusal
from planning import suggestions
from planning.suggestions import Tray
from projects.models import Project
from tasks import actions, attention, paging
from tasks.actions import mark_seen
from tasks.attention import Item
from tasks.models import CLOSED_STATUSES, OWN_ROW, Status, Task
from tasks.turns.actions import send_message

PAGE_SIZE = 25


class ColumnName(models.TextChoices):
    SUGGESTED = "suggested"
    NOT_STARTED = "not_started", "Not started"
    IN_PROGRESS = "in_progress", "In progress"
    NEEDS_YOU = "needs_you", "Needs you"
    IN_REVIEW = "in_review", "In review"
    DONE = "done"


@dataclass(frozen=True)
class Column:
    place: ColumnName
    tasks: list[Task]
    count: int
    next_limit: int | None  # the limit that would include the next page, if there is one
    tray: Tray | None = None

    @property
    def takes_tasks(self) -> bool:
        return self.place not in (ColumnName.SUGGESTED, ColumnName.NEEDS_YOU)


def matching(project: Project, q: str, agent: str, priority: int | None) -> QuerySet[Task]:
    tasks = project.tasks.all()
    for word in q.split():
        tasks = tasks.filter(models.Q(title__iregex=re.escape(word)) | _numbered(word))
    if agent:
        tasks = tasks.filter(agent=agent)
    return tasks if priority is None else tasks.filter(priority=priority)


def _numbered(word: str) -> models.Q:
    number = word.removeprefix("#")
    return models.Q(pk__in=[int(number)] if number.isdecimal() and len(number) < 12 else [])


def columns(tasks: QuerySet[Task], limits: dict[str, int]) -> list[Column]:
    every_need = attention.of_all()
    here = tasks.filter(pk__in=list(every_need)).values_list("pk", flat=True)
    needs = {pk: every_need[pk] for pk in here}
    ready = [pk for pk, items in needs.items() if _is_ready(items)]
    calm = tasks.filter(OWN_ROW).exclude(pk__in=list(needs))
    counts = Counter(dict(calm.order_by().values_list("status").annotate(Count("pk"))))
    counts.update({Status.IN_REVIEW: len(ready), ColumnName.NEEDS_YOU: len(needs) - len(ready)})
    by_need = {
        ColumnName.NEEDS_YOU: tasks.filter(pk__in=needs.keys() - ready),
        ColumnName.IN_REVIEW: calm.filter(status=Status.IN_REVIEW) | tasks.filter(pk__in=ready),
    }
    shown = {
        place: _first(
            by_need[place] if place in by_need else calm.filter(status__in=_statuses(place)),
            "-active_at" if place == ColumnName.DONE else "-priority",
            limits.get(place) or PAGE_SIZE,
        )
        for place in ColumnName
        if place != ColumnName.SUGGESTED
    }
    # Select the ids first, so that the costly annotations are computed only for the tasks shown.
    loaded = Task.objects.for_lists().in_bulk([pk for ids in shown.values() for pk in ids])
    for task in loaded.values():
        task.needs = needs.get(task.pk, [])
    found = []
    for place in ColumnName:
        limit = limits.get(place) or PAGE_SIZE
        count = sum(counts.get(status, 0) for status in _statuses(place))
        if place == ColumnName.SUGGESTED:
            tray = suggestions.tray(tasks, limit)
            found.append(Column(place, [], count, tray.next_limit, tray))
        else:
            cards = [loaded[pk] for pk in shown[place] if pk in loaded]
            more = paging.next_limit(limit, 2 * PAGE_SIZE, has_more=count > limit)
            found.append(Column(place, cards, count, more))
    return found


def _is_ready(needs: list[Item]) -> bool:
    return any(item.kind in ("ready", "attempts") for item in needs[:1])


def _statuses(place: ColumnName) -> Sequence[str]:
    return CLOSED_STATUSES if place == ColumnName.DONE else [place.value]


def _first(tasks: QuerySet[Task], order: str, limit: int) -> list[int]:
    return list(tasks.order_by(order, "-pk").values_list("pk", flat=True)[:limit])


def move(task: Task, to: str) -> None:
    """Move a task to a column or a status. Moving an unstarted task to In progress starts it."""
    if to in (ColumnName.SUGGESTED, ColumnName.NEEDS_YOU):
        raise Refusal("not_a_destination", f"Only agents put a task in {ColumnName(to).label}.")
    if to == Status.IN_PROGRESS and not task.turns.exists():
        send_message(task)
    elif to == task.status == Status.IN_PROGRESS and _is_ready(task.needs):
        raise Refusal("ready", "This task is ready to land. Send it a message to have more done.")
    elif to == task.status:
        mark_seen(task)  # it has this status already, so it came from Needs you
    else:
        actions.update_task(task, status=to)
