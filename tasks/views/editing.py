from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django.utils import timezone
from django_htmx.http import HttpResponseClientRedirect

from orchestrator.core import edits
from orchestrator.core.errors import BadInput
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done
from projects import inspection
from projects.models import Project
from tasks import actions, attachments, dependencies, new_tasks
from tasks.forms import MOST_ATTEMPTS, ControlsForm, EditTaskForm, NewTaskForm
from tasks.models import UNSTARTED_STATUSES, Status, Task
from tasks.turns.actions import send_message
from tasks.views import last_choices

_ONLY_BEFORE_THE_START = {"depends_on", "auto_start", "start_at"}
_WITH_AGENT = ("agent", "model", "reasoning")


def create_task(request: HttpRequest, project_id: int) -> HttpResponse:
    project, values = find(Project, project_id), cleaned(NewTaskForm(request.POST))
    uploads = request.FILES.getlist("file")
    attachments.check(uploads)
    start_at, starts = values.pop("start_at", None), "later" not in request.POST
    if start_at and not starts and start_at <= timezone.now():
        raise BadInput(
            "invalid", "Start at: that time has passed. Clear it, or choose a later one."
        )
    if others := [each.partition(" ") for each in request.POST.getlist("also") if each]:
        first = {"agent": project.default_agent}
        first |= {name: values.pop(name) for name in _WITH_AGENT if name in values}
        more = [{"agent": agent, "model": model} for agent, _, model in others]
        values["attempts"] = [first, *more][:MOST_ATTEMPTS]
    task = new_tasks.create(project, **values)
    for upload in uploads:
        attachments.attach(task, upload)
    # Start or schedule the task only now, so that it cannot start without its attachments.
    if start_at or values.get("depends_on"):
        actions.update_task(task, start_at=start_at, auto_start=starts and "depends_on" in values)
    elif starts:
        send_message(task)
    last_choices.remember(request, task)
    if "another" in request.POST:
        messages.info(request, f"“{task}” is added.")
        return HttpResponseClientRedirect(reverse("new-task", args=[project.pk]))
    return HttpResponseClientRedirect(task.row_url)


def edit_task(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task.objects.with_activity(), task_id)
    context = {
        "task": task,
        "project": task.project,
        "shown": edits.marks(
            EditTaskForm,
            task,
            depends_on=dependencies.blocker_ids(task),
            branch=task.checkout.branch_name,
            base_branch=task.checkout.base_branch or task.project.base_branch,
        ),
        "branches": inspection.base_choices(task.project, keeping=task.checkout.base_branch),
        "statuses": [
            status
            for status in Status
            if status == task.status
            or status not in (UNSTARTED_STATUSES if task.turn_state else [Status.SUGGESTED])
        ],
    }
    return render(request, "tasks/edit.html", context)


def save_task(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    values = edits.edited(EditTaskForm(request.POST), with_agent=_WITH_AGENT)
    if task.turns.exists():
        values = {name: values[name] for name in values.keys() - _ONLY_BEFORE_THE_START}
    actions.update_task(task, **values)
    return HttpResponseClientRedirect(task.get_absolute_url())


def show_controls(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    context = {"task": task, "marks": edits.marks(ControlsForm, task)}
    return render(request, "tasks/status.html#controls", context)


def save_controls(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    actions.update_task(task, **edits.edited(ControlsForm(request.POST), with_agent=_WITH_AGENT))
    return done()


def rename_task(request: HttpRequest, task_id: int) -> HttpResponse:
    form = EditTaskForm(request.POST)
    form.fields = {"title": form.fields["title"]}
    actions.update_task(find(Task, task_id), **cleaned(form))
    return done()
