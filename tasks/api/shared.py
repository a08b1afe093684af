"""What the routes under a task share."""

from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse, JsonResponse

from orchestrator.core.api import Adapter
from orchestrator.core.lookup import find
from tasks.models import Task
from tasks.serializers import task_json


def task_response(task_id: int, status: int = 200, **more: object) -> HttpResponse:
    task = find(Task.with_trash.with_activity(), task_id)
    return JsonResponse({**task_json(task), **more}, status=status)


def find_task(task_id: int) -> Task:
    return find(Task, task_id)


def part_action(parts: Callable[[Task], QuerySet[Any]]) -> Adapter[Any]:
    """For a row that belongs to a task. The answer is the task."""
    return Adapter(
        lambda task_id, part_id: find(parts(find_task(task_id)), part_id),
        lambda part: task_response(part.task_id),
    )


task_action = Adapter(find_task, lambda task: task_response(task.pk))
task_page_action = Adapter(find_task)
