"""The agent that this browser last gave a task to, which the new-task form offers again."""

from django.http import HttpRequest

from projects.models import Project
from tasks.models import Task


def remember(request: HttpRequest, task: Task) -> None:
    chosen = [task.agent, task.model, task.reasoning]
    if chosen != list(recall(request, task.project).values()):
        request.session[f"agent-{task.project_id}"] = [task.project.default_choices, chosen]


def recall(request: HttpRequest, project: Project) -> dict[str, str]:
    """The project's own defaults win if they have changed since."""
    defaults, chosen = request.session.get(f"agent-{project.pk}", ((), None))
    values = chosen if tuple(defaults) == project.default_choices else project.default_choices
    return dict(zip(("agent", "model", "reasoning"), values, strict=True))
