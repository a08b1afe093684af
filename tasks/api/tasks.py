from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core import api
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from projects.models import Project
from tasks import actions, forks, new_tasks, serializers
from tasks.api.shared import task_response
from tasks.forms import EditTaskForm, ForkForm, NewTaskForm, PageForm
from tasks.models import Task
from worktrees import remote

PAGE_SIZE = 200


def list_tasks(request: HttpRequest, project_id: int) -> HttpResponse:
    tasks = find(Project, project_id).tasks.with_activity().order_by("-pk")
    if request.GET.get("open") == "true":
        tasks = tasks.open()
    if (before := cleaned(PageForm(request.GET))["before"]) is not None:
        tasks = tasks.filter(pk__lt=before)
    newest = list(tasks[: PAGE_SIZE + 1])
    shown = newest[:PAGE_SIZE][::-1]
    before = shown[0].pk if len(newest) > PAGE_SIZE else None
    return JsonResponse({"tasks": serializers.tasks_json(shown), "before": before})


def create_task(request: HttpRequest, project_id: int) -> HttpResponse:
    task = new_tasks.create(find(Project, project_id), **api.read(request, NewTaskForm))
    return task_response(task.pk, 201)


def get_task(request: HttpRequest, task_id: int) -> HttpResponse:
    return task_response(find(Task, task_id).pk)


def update_task(request: HttpRequest, task_id: int) -> HttpResponse:
    actions.update_task(find(Task, task_id), **api.read(request, EditTaskForm, partial=True))
    return task_response(task_id)


def fork_task(request: HttpRequest, task_id: int) -> HttpResponse:
    return task_response(forks.fork(find(Task, task_id), **api.read(request, ForkForm)).pk, 201)


def list_sessions(request: HttpRequest, project_id: int) -> HttpResponse:
    found, failures = forks.terminal_sessions(find(Project, project_id))
    names = ("id", "title", "updated_at")
    sessions = [{"agent": agent, **api.as_json(each, *names)} for agent, each in found]
    return JsonResponse({"sessions": sessions, "failures": failures})


def list_issues(request: HttpRequest, project_id: int) -> HttpResponse:
    found = remote.forge_of(find(Project, project_id)).issues()
    return JsonResponse({"issues": [api.as_json(each, "number", "title") for each in found]})
