from django import template

from landing_queue import actions
from landing_queue.models import Entry
from projects.models import Project
from tasks.models import Task

register = template.Library()


@register.filter
def queue_entry(task: Task) -> Entry | None:
    entries = Entry.objects.filter(task=task)
    return (entries.queued().first() or entries.troubled().last()) if entries.exists() else None


@register.filter
def queue_summary(project: Project) -> str:
    entries = Entry.objects.filter(task__project=project)
    counts = {
        "queued": entries.queued().count(),
        "did not land": entries.troubled().count(),
        "accepted": 0 if project.lands_by_pull_request else actions.accepted_work(project).count(),
    }
    return " · ".join(f"{count} {what}" for what, count in counts.items() if count)
