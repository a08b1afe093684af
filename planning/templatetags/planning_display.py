from typing import Any

from django import template

from agents import registry
from planning import agent_edits, bulk, scheduling
from projects.models import Project
from tasks import dependencies, hooks
from tasks.models import AgentEdit, Priority, Status, Task
from tasks.start_holds import StartHold

MOST_CANDIDATES = 100

register = template.Library()
register.filter("agent_label", registry.label)


@register.simple_tag
def priorities() -> list[tuple[int, str, str]]:
    return [(each.value, each.name.lower(), each.label) for each in Priority]


@register.simple_tag
def snoozes() -> dict[str, int]:
    return bulk.SNOOZES


@register.simple_tag
def possible_blockers(project: Project, task: Task | None = None) -> list[tuple[Task, bool]]:
    """Tasks that could block `task`, each with whether it already does. Current ones come first."""
    chosen = dependencies.blocker_ids(task) if task else []
    others = Task.objects.open().exclude(pk__in=[*chosen, task.pk if task else 0])
    others = others.select_related("project").only("title", "project__name").order_by("-pk")
    own, elsewhere = others.filter(project=project), others.exclude(project=project)
    return [
        *((each, True) for each in Task.with_trash.filter(pk__in=chosen)),
        *((each, False) for each in [*own[:MOST_CANDIDATES], *elsewhere[:MOST_CANDIDATES]]),
    ]


@register.filter
def blockers(task: Task) -> list[Task]:
    return list(Task.objects.for_lists().filter(dependents__task=task).order_by("pk"))


@register.filter
def before_and_after(edit: AgentEdit) -> list[tuple[str, str, str]]:
    return [
        (agent_edits.LABELS[name], _shown(name, edit.before[name]), _shown(name, value))
        for name, value in edit.after.items()
    ]


def _shown(name: str, value: Any) -> str:
    if name == "depends_on":
        return ", ".join(f"#{pk}" for pk in value) or "none"
    choices: Any = {"priority": Priority, "status": Status}.get(name)
    return str(choices(value).label if choices else value or "nothing")


@register.simple_tag
def hook_templates(hook: str) -> list[str]:
    """The templates that other apps have added to one of the hooks."""
    return list(getattr(hooks, hook))


@register.filter
def start_hold(task: Task) -> StartHold | None:
    """None if it has no planned start that could still come."""
    return scheduling.holds().get(task.pk) if task.start_at or task.auto_start else None
