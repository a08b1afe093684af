"""What the routes under a task share."""

from collections.abc import Callable

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core import api
from orchestrator.core.api import View
from orchestrator.core.lookup import find
from tasks.models import Task
from tasks.serializers import task_json


def task_response(task_id: int, status: int = 200, **more: object) -> HttpResponse:
    task = find(Task.with_trash.with_activity(), task_id)
    return JsonResponse({**task_json(task), **more}, status=status)


def task_action(
    action: Callable[..., object], form: type[forms.Form] | None = None, status: int = 200
) -> View:
    """A view that calls `action` with the task and the form's values. It answers with the task."""

    def view(request: HttpRequest, task_id: int) -> HttpResponse:
        action(find(Task, task_id), **(api.read(request, form) if form else {}))
        return task_response(task_id, status)

    return view
