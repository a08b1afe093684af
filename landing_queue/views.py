from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from landing_queue import actions
from landing_queue.models import Entry, EntryState
from orchestrator.core.errors import Refusal
from orchestrator.core.lookup import find
from orchestrator.core.responses import done, page_or_part
from projects.models import Project
from tasks.landing import radar
from tasks.models import Task

_RECENT = 10


def show_queue(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    entries = Entry.objects.filter(task__project=project)
    landed = entries.filter(state=EntryState.LANDED).select_related("task", "chain")
    context = {
        "project": project,
        "queued": entries.queued().order_by("base_branch", "position"),
        "troubled": entries.troubled(),
        "landed": landed.order_by("-changed_at")[:_RECENT],
        "accepted": actions.accepted_work(project),
        "clashes": radar.clashes().filter(task__project=project),
    }
    return page_or_part(request, "landing_queue/queue.html", "queue", context)


def show_card(request: HttpRequest, project_id: int) -> HttpResponse:
    return render(request, "landing_queue/parts.html#card", {"project": find(Project, project_id)})


def show_entry(request: HttpRequest, task_id: int) -> HttpResponse:
    return render(request, "landing_queue/parts.html#of-the-task", {"task": find(Task, task_id)})


def land_accepted(request: HttpRequest, project_id: int) -> HttpResponse:
    if refusals := actions.land_accepted(find(Project, project_id)):
        raise Refusal("left_out", "\n".join(["These were left out of the queue.", *refusals]))
    return done()
