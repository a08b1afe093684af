from django import template

from landing import merge_bar, queue
from landing.models import LandingRequest, Route
from projects.models import Project
from tasks.models import Task

register = template.Library()


@register.filter
def queue_entry(task: Task) -> LandingRequest | None:
    entries = LandingRequest.objects.filter(task=task, route=Route.QUEUE)
    if not entries.exists():
        return None
    return entries.queued().first() or entries.needing_the_person().last()


@register.filter
def queue_summary(project: Project) -> str:
    entries = LandingRequest.objects.filter(task__project=project)
    counts = {
        "queued": entries.queued().count(),
        "did not land": entries.needing_the_person().count(),
        "accepted": 0 if project.lands_by_pull_request else queue.accepted_work(project).count(),
    }
    return " · ".join(f"{count} {what}" for what, count in counts.items() if count)


register.filter("queue_button", merge_bar.for_review)
