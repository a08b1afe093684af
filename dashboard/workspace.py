"""The data for the rail of projects and for the task list."""

import json
from collections import Counter, defaultdict
from dataclasses import dataclass

from django.db.models import BigIntegerField, ExpressionWrapper, F

from agents import registry
from dashboard import work_center
from planning import suggestions
from planning.suggestions import Tray
from projects.models import Project
from tasks import attention
from tasks.models import OWN_ROW, RANK_STEP, Status, Task, Turn

LIST_PAGE_SIZE = 50
_NEEDS_NAMED = 20


@dataclass
class RailEntry:
    project: Project
    needs_you: int = 0
    working: int = 0


@dataclass(frozen=True)
class ListPage:
    project: Project
    section: str
    tasks: list[Task]
    before: int | None


@dataclass(frozen=True)
class Overview:
    rail: list[RailEntry]
    need_count: int
    newest_needs: str  # as JSON, for the browser's notifications


def needs_by_project() -> dict[int, int]:
    needs, grouped = attention.of_all(), defaultdict(list)
    for pk, project in Task.objects.filter(pk__in=list(needs)).values_list("pk", "project"):
        grouped[project].append(needs[pk])
    return {project: attention.count(its_needs) for project, its_needs in grouped.items()}


def overview() -> Overview:
    entries = {project.pk: RailEntry(project) for project in Project.objects.all()}
    needs = attention.of_all()
    awaiting = needs_by_project()
    working = Counter(Turn.objects.live().values_list("task__project", flat=True))
    for pk, entry in entries.items():
        entry.needs_you, entry.working = awaiting.get(pk, 0), working[pk]
    newest = [
        {
            "key": entry.key,
            "title": f"{entry.newest.label}: {entry.title}",
            "body": entry.newest.summary,
            "url": entry.url,
            "task": None if entry.tasks[1:] else entry.task.pk,
        }
        for entry in work_center.group_needs(needs, slice(-_NEEDS_NAMED, None))
    ]
    return Overview(list(entries.values()), attention.count(needs.values()), json.dumps(newest))


def login_outages() -> list[tuple[str, str, int]]:
    """Each agent whose login has failed, its label, and how many tasks wait for it."""
    waiting = Counter(Task.objects.awaiting_login().values_list("agent", flat=True))
    return [(agent, registry.label(agent), count) for agent, count in sorted(waiting.items())]


def list_page(project: Project, section: str, before: int | None = None) -> ListPage:
    """One page of the task list. `before` is the `Task.rank` of the previous page's last task."""
    is_closed = section == "closed"
    listed = project.tasks.closed() if is_closed else project.tasks.open()
    rank = F("priority") * (0 if is_closed else RANK_STEP) + F("pk")
    place = ExpressionWrapper(rank, BigIntegerField())
    tasks = listed.filter(OWN_ROW).exclude(status=Status.SUGGESTED).annotate(place=place)
    if before is not None:
        tasks = tasks.filter(place__lt=before)
    ids = list(tasks.order_by("-place").values_list("pk", flat=True)[: LIST_PAGE_SIZE + 1])
    found = attention.load(Task.objects.for_lists().filter(pk__in=ids[:LIST_PAGE_SIZE]))
    shown = sorted(found, key=lambda task: -task.rank)
    return ListPage(project, section, shown, shown[-1].rank if ids[LIST_PAGE_SIZE:] else None)


def tray(project: Project) -> Tray:
    return suggestions.tray(project.tasks.all())
