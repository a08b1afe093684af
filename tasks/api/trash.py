from dataclasses import asdict

from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core.lookup import find
from projects.api import project_json
from projects.models import Project
from tasks import trash
from tasks.api.shared import task_response
from tasks.models import Task
from tasks.serializers import tasks_json
from tasks.waivers import person_who_waives
from worktrees import inventory


def get_unmerged(request: HttpRequest, task_id: int) -> HttpResponse:
    return JsonResponse(asdict(inventory.take_inventory(find(Task, task_id).checkout)))


def delete_task(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    held = asdict(inventory.take_inventory(task.checkout))
    trash.delete_task(task, waived_by=person_who_waives(request))
    return task_response(task_id, unmerged=held, trouble=task.trash_note or None)


def restore_task(request: HttpRequest, task_id: int) -> HttpResponse:
    trash.restore_task(find(Task.with_trash.all(), task_id))
    return task_response(task_id)


def delete_project(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    held = [{"taskId": task.pk, **asdict(each)} for task, each in trash.work_held_in(project)]
    trash.delete_project(project, person_who_waives(request))
    return JsonResponse({**project_json(project), "unmerged": held})


def restore_project(request: HttpRequest, project_id: int) -> HttpResponse:
    trash.restore_project(project := find(Project.with_trash.all(), project_id))
    return JsonResponse(project_json(project))


def list_trash(request: HttpRequest) -> HttpResponse:
    tasks = Task.with_trash.with_activity().exclude(trashed_at=None)
    projects = trash.restorable_projects()
    return JsonResponse({"tasks": tasks_json(tasks), "projects": list(map(project_json, projects))})
