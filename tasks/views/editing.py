import hashlib
import json
from datetime import datetime

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRedirect

from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done
from projects import inspection
from projects.models import Project
from tasks import actions, attachments
from tasks.forms import ControlsForm, EditTaskForm, NewTaskForm
from tasks.models import Status, Task
from tasks.models.task import UNSTARTED_STATUSES
from tasks.planning import dependencies
from tasks.turns.actions import send_message

_ONLY_BEFORE_THE_START = {"depends_on", "auto_start", "start_at"}


def create_task(request: HttpRequest, project_id: int) -> HttpResponse:
    project, values = find(Project, project_id), cleaned(NewTaskForm(request.POST))
    uploads = request.FILES.getlist("file")
    attachments.check(uploads)
    start_at = values.pop("start_at", None)
    task = actions.create_task(project, **values)
    for upload in uploads:
        attachments.attach(task, upload)
    # Only now, so that it cannot start without its files.
    starts = "later" not in request.POST
    if start_at or values.get("depends_on"):
        actions.update_task(task, start_at=start_at, auto_start=starts and "depends_on" in values)
    elif starts:
        send_message(task)
    return HttpResponseClientRedirect(task.get_absolute_url())


def edit_task(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task.objects.with_activity(), task_id)
    context = {
        "task": task,
        "project": task.project,
        "shown": [_mark(name, _value_of(task, name)) for name in EditTaskForm.base_fields],
        "branches": inspection.base_choices(task.project, keeping=task.base_branch),
        "statuses": [
            status
            for status in Status
            if status == task.status
            or status not in (UNSTARTED_STATUSES if task.turn_state else [Status.SUGGESTED])
        ],
    }
    return render(request, "tasks/edit.html", context)


def _value_of(task: Task, name: str) -> object:
    return dependencies.blocker_ids(task) if name == "depends_on" else getattr(task, name)


def _mark(name: str, value: object) -> str:
    """Stands for a field's value, as exactly as the form shows it."""
    if isinstance(value, datetime):
        value = int(value.timestamp() // 60)
    plain = sorted(value) if isinstance(value, list) else value
    return hashlib.sha256(json.dumps([name, plain]).encode()).hexdigest()[:16]


def save_task(request: HttpRequest, task_id: int) -> HttpResponse:
    task, values = find(Task, task_id), cleaned(EditTaskForm(request.POST))
    # Only what the person changed: an agent or a merge may have moved the rest on meanwhile.
    shown = request.POST.getlist("shown")
    changed = {name for name, value in values.items() if _mark(name, value) not in shown}
    changed |= {"model", "reasoning"} if "agent" in changed else set()  # or it would reset them
    values = {name: value for name, value in values.items() if name in changed}
    if task.turns.exists():
        values = {name: values[name] for name in values.keys() - _ONLY_BEFORE_THE_START}
    actions.update_task(task, **values)
    return HttpResponseClientRedirect(task.get_absolute_url())


def show_controls(request: HttpRequest, task_id: int) -> HttpResponse:
    return render(request, "tasks/status.html#controls", {"task": find(Task, task_id)})


def save_controls(request: HttpRequest, task_id: int) -> HttpResponse:
    actions.update_task(find(Task, task_id), **cleaned(ControlsForm(request.POST)))
    return done()
