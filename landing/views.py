from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from landing import base_push, coming_conflicts, queue
from landing.forms import BranchForm, PushForm
from landing.models import LandingRequest, RequestState
from orchestrator.core import gate
from orchestrator.core.errors import Refusal
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done, page_or_part, with_toast
from projects.models import Project
from tasks.models import Task

_RECENT = 10


def show_queue(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    entries = LandingRequest.objects.of_the_queue().filter(task__project=project)
    landed = entries.filter(state=RequestState.LANDED)
    context = {
        "project": project,
        "queued": entries.queued().order_by("base_branch", "position"),
        "failed": entries.needing_the_person(),
        "landed": landed.order_by("-changed_at")[:_RECENT],
        "accepted": queue.accepted_work(project),
        "coming_conflicts": coming_conflicts.all_open().filter(task__project=project),
    }
    return page_or_part(request, "landing/queue.html", "queue", context)


def show_card(request: HttpRequest, project_id: int) -> HttpResponse:
    return render(request, "landing/parts.html#card", {"project": find(Project, project_id)})


def show_entry(request: HttpRequest, task_id: int) -> HttpResponse:
    return render(request, "landing/parts.html#of-the-task", {"task": find(Task, task_id)})


def land_accepted(request: HttpRequest, project_id: int) -> HttpResponse:
    if refusals := queue.add_accepted(find(Project, project_id)):
        raise Refusal("left_out", "\n".join(["These were left out of the queue.", *refusals]))
    return done()


def show_unpushed(request: HttpRequest, project_id: int) -> HttpResponse:
    project, branch = find(Project, project_id), cleaned(BranchForm(request.GET))["branch"]
    context = {"project": project, "unpushed": base_push.unpushed(project, branch)}
    return render(request, "landing/inbox.html#unpushed", context)


def push_base(request: HttpRequest, project_id: int) -> HttpResponse:
    gate.person(request)
    project, values = find(Project, project_id), cleaned(PushForm(request.POST))
    base_push.push(project, **values)
    context = {"project": project, "unpushed": base_push.unpushed(project, values["branch"])}
    answer = render(request, "landing/inbox.html#unpushed", context)
    return with_toast(answer, f"Pushed {values['branch']}.")
