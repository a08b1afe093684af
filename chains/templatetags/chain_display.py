from django import template

from chains import progress
from chains.models import Step
from chains.progress import Progress
from projects.models import Project
from tasks.models import Task

register = template.Library()


@register.filter
def open_chains(project: Project) -> list[Progress]:
    return list(progress.of_open_chains(chain__project=project))[::-1]


@register.filter
def as_step(task: Task) -> Step | None:
    steps = Step.objects.filter(task=task)
    return steps.with_tasks().first() if steps.exists() else None


@register.filter
def label_and_icon(step: Step) -> tuple[str, str]:
    """The label and the icon for a step's state."""
    if step.state == "landed":
        return "Merged", "git-merge"
    if step.is_running:
        return "Working", "loader-circle"
    if step.state == "finishing":
        return "Committing", "loader-circle"
    if step.state == "checking":
        return "Checking", "loader-circle"
    if step.is_finished:
        return "Complete", "circle-check"
    return ("Paused", "circle-pause") if step.has_started else ("Planned", "circle-dashed")
