"""What the rail and the task list show."""

from collections import Counter
from dataclasses import dataclass

from agents import registry
from projects.models import Project
from tasks.models import Status, Task
from tasks.models.task import TaskQuerySet

LIST_PAGE_SIZE = 100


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


def rail() -> list[RailEntry]:
    entries = {project.pk: RailEntry(project) for project in Project.objects.all()}
    begun = Task.objects.open().with_activity().exclude(status=Status.NOT_STARTED)
    for task in begun.filter(project__in=entries).only("project", "status", "merged_at"):
        entries[task.project_id].needs_you += bool(task.attention)
        entries[task.project_id].working += task.running and not task.attention
    return list(entries.values())


def login_outages() -> list[tuple[str, str, int]]:
    """Each agent whose login has failed, its label, and how many tasks wait for it."""
    waiting = Counter(Task.objects.awaiting_login().values_list("agent", flat=True))
    return [(agent, registry.label(agent), count) for agent, count in sorted(waiting.items())]


def listed_tasks() -> TaskQuerySet:
    return Task.objects.with_activity().defer("description", "session", "instructions")


def list_page(project: Project, section: str, before: int | None = None) -> ListPage:
    tasks = listed_tasks().filter(project=project).order_by("-pk")
    tasks = tasks.closed() if section == "closed" else tasks.open()
    if before is not None:
        tasks = tasks.filter(pk__lt=before)
    found = list(tasks[: LIST_PAGE_SIZE + 1])
    shown = found[:LIST_PAGE_SIZE]
    return ListPage(project, section, shown, shown[-1].pk if len(found) > len(shown) else None)
