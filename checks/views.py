from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from checks import actions
from checks.models import CheckRun
from orchestrator.core import api, gate
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done
from tasks.forms import DenialForm
from tasks.models import Task


def run_json(run: CheckRun) -> dict[str, Any]:
    return api.as_json(run, "id", "state", "commit", "tree", "command", "ending", "log")


def start(request: HttpRequest, task_id: int) -> HttpResponse:
    return JsonResponse(run_json(actions.check_work(find(Task, task_id))), status=202)


def get_run(request: HttpRequest, run_id: int) -> HttpResponse:
    return JsonResponse(run_json(find(CheckRun, run_id)))


def stop(request: HttpRequest, run_id: int) -> HttpResponse:
    actions.stop(run := find(CheckRun, run_id))
    return JsonResponse(run_json(run), status=202)


def retry_denied(request: HttpRequest, run_id: int) -> HttpResponse:
    gate.person(request)
    actions.retry_denied(find(CheckRun, run_id), **cleaned(DenialForm(request.POST)))
    return done()


def show_result(request: HttpRequest, task_id: int, tree: str, where: str) -> HttpResponse:
    context = {"task": find(Task, task_id), "tree": tree, "where": where}
    return render(request, "checks/result.html", context)
