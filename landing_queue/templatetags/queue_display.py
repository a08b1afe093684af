from django import template

from landing_queue import actions
from landing_queue.models import Entry
from orchestrator.core.shortcuts import any_of
from projects.models import Project
from reviews.models import Request, State
from tasks.models import Task

register = template.Library()
_is_any_entry = any_of(Entry.objects.all())
_is_any_accepted = any_of(Request.objects.filter(state=State.ACCEPTED))


@register.filter
def queue_entry(task: Task) -> Entry | None:
    entries = Entry.objects.filter(task=task)
    return (entries.queued().first() or entries.troubled().last()) if entries.exists() else None


@register.filter
def queue_summary(project: Project) -> str:
    if not _is_any_entry() and not _is_any_accepted():
        return ""
    entries = Entry.objects.filter(task__project=project)
    counts = {
        "queued": entries.queued().count(),
        "did not land": entries.troubled().count(),
        "accepted": 0 if project.lands_by_pull_request else actions.accepted_work(project).count(),
    }
    return " · ".join(f"{count} {what}" for what, count in counts.items() if count)
