"""The agent that this browser last gave a task to, which the new-task form offers again."""

from django.http import HttpRequest

from projects.models import Project
from tasks.models import Task


def _defaults(project: Project) -> list[str]:
    return [project.default_agent, project.default_model, project.default_reasoning]


def remember(request: HttpRequest, task: Task) -> None:
    chosen = [task.agent, task.model, task.reasoning]
    if chosen != list(recall(request, task.project).values()):
        request.session[f"agent-{task.project_id}"] = [_defaults(task.project), chosen]


def recall(request: HttpRequest, project: Project) -> dict[str, str]:
    """The project's own defaults win if they have changed since."""
    defaults, chosen = request.session.get(f"agent-{project.pk}", (None, None))
    values = chosen if defaults == _defaults(project) else _defaults(project)
    return dict(zip(("agent", "model", "reasoning"), values, strict=True))
