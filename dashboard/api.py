"""The JSON routes that span apps."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from dashboard import actions, moving, search, work_center
from dashboard.forms import AutomationForm, MoveForm, SearchForm
from landing import branch_status
from landing.serializers import branch_status_json
from orchestrator.core import api, gate
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from orchestrator.core.sandbox import probe
from planning.models import Automation
from projects.models import Project
from tasks import attention, guards
from tasks.api.shared import task_response
from tasks.guards import Operation
from tasks.models import Task
from tasks.serializers import changes_json
from worktrees import changes
from worktrees.diffs import edits
from worktrees.diffs.forms import DiffViewForm

RESULTS = 50


def move(request: HttpRequest, task_id: int) -> HttpResponse:
    task, values = find(Task, task_id), api.read(request, MoveForm)
    objection = guards.objection(task, Operation.MOVE)
    if values["give_up_checkout"] and objection and objection.code == "review_required":
        values["waived_by"] = gate.person(request)
    moving.move_task(task, find(Project, values.pop("project_id")), **values)
    return task_response(task_id)


def find_text(request: HttpRequest) -> HttpResponse:
    query = cleaned(SearchForm(request.GET))["q"]
    tasks = [{"id": task.pk, "title": task.title} for task in search.tasks(query, RESULTS)]
    messages = [
        {"id": hit.message.pk, "taskId": hit.message.task_id, "excerpt": "".join(hit.excerpt)}
        for hit in search.messages(query, RESULTS)
    ]
    return JsonResponse({"tasks": tasks, "messages": messages})


def list_attention(request: HttpRequest) -> HttpResponse:
    needs = attention.of_all()
    projects = dict(Task.objects.filter(pk__in=list(needs)).values_list("pk", "project"))
    items = [
        {"taskId": pk, "projectId": projects[pk], "kind": needs[pk][0].kind}
        for pk in sorted(projects, key=lambda pk: work_center.by_urgency(needs[pk]))
    ]
    return JsonResponse({"items": items})


def get_settings(request: HttpRequest) -> HttpResponse:
    return JsonResponse(api.as_json(Automation.current(), *AutomationForm.base_fields))


def update_settings(request: HttpRequest) -> HttpResponse:
    actions.save_automation(**api.read(request, AutomationForm, partial=True))
    return get_settings(request)


def get_sandbox(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"available": not (fault := probe.fault()), "reason": fault or None})


def get_diff(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    view, folder = cleaned(DiffViewForm(request.GET)), task.project.folder
    if view["turn"]:
        turn = find(task.turns.all(), view["turn"])
        work = changes.between_checkpoints(turn.before, turn.after)
        answer = changes_json(work)
    elif status := branch_status.read_status(task):
        work, answer = status.work, branch_status_json(status)
    else:
        return JsonResponse({**changes_json(None), "repeats": []})
    if view["whitespace"]:
        answer |= changes_json(changes.ignoring_whitespace(folder, work))
    repeats = [{"paths": [file.path for file in group]} for group in edits.repeats(folder, work)]
    return JsonResponse({**answer, "repeats": repeats})
