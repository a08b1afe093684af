from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core import api, gate
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from projects.models import Project
from tasks import actions, guards
from tasks.api.shared import task_response
from tasks.attention import actions as attention
from tasks.forms import AutomationForm, MoveForm, SearchForm, SnoozeForm
from tasks.guards import Step
from tasks.memory import writeups
from tasks.models import AgentEdit, Automation, Task, WriteupKind
from tasks.planning import agent_edits, moving, search

RESULTS = 50


def snooze(request: HttpRequest, task_id: int) -> HttpResponse:
    attention.snooze(find(Task, task_id), **api.read(request, SnoozeForm))
    return task_response(task_id)


def move(request: HttpRequest, task_id: int) -> HttpResponse:
    task, values = find(Task, task_id), api.read(request, MoveForm)
    objection = guards.objection(task, Step.MOVE)
    if values["give_up_checkout"] and objection and objection.code == "review_required":
        values["waived_by"] = gate.person(request)
    moving.move_task(task, find(Project, values.pop("project_id")), **values)
    return task_response(task_id)


def settle_edit(request: HttpRequest, task_id: int, edit_id: int, keeps: bool) -> HttpResponse:
    edit = find(AgentEdit.objects.filter(task=find(Task, task_id)), edit_id)
    (agent_edits.keep if keeps else agent_edits.revert)(edit)
    return task_response(task_id)


def find_text(request: HttpRequest) -> HttpResponse:
    query = cleaned(SearchForm(request.GET))["q"]
    tasks = [{"id": task.pk, "title": task.title} for task in search.tasks(query, RESULTS)]
    messages = [
        {"id": hit.message.pk, "taskId": hit.message.task_id, "excerpt": "".join(hit.excerpt)}
        for hit in search.messages(query, RESULTS)
    ]
    return JsonResponse({"tasks": tasks, "messages": messages})


def get_writeup(request: HttpRequest, project_id: int, kind: WriteupKind) -> HttpResponse:
    writeup = writeups.latest(find(Project, project_id), kind)
    names = ("state", "text", "error", "written_at")
    return JsonResponse(
        {api.camel_case(name): getattr(writeup, name, None) or None for name in names},
        status=202 if request.method == "POST" else 200,
    )


def request_writeup(request: HttpRequest, project_id: int, kind: WriteupKind) -> HttpResponse:
    writeups.request(find(Project, project_id), kind)
    return get_writeup(request, project_id, kind)


def get_settings(request: HttpRequest) -> HttpResponse:
    chosen = Automation.current()
    names = AutomationForm.base_fields
    return JsonResponse({api.camel_case(name): getattr(chosen, name) for name in names})


def update_settings(request: HttpRequest) -> HttpResponse:
    actions.save_automation(**api.read(request, AutomationForm, partial=True))
    return get_settings(request)
