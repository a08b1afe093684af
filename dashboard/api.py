"""The JSON routes that span apps."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from dashboard import actions, moving, search, work_center
from dashboard.forms import AutomationForm, MoveForm, SearchForm
from landing import branch_status
from landing.serializers import branch_status_json
from orchestrator.core import api, gate, git, responses
from orchestrator.core.errors import Refusal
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
from worktrees.staging import SnapshotPurpose

RESULTS = 50
MOST_PATCH_BYTES = 100_000_000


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
    limits = actions.spending_limits()
    others = (name for name in AutomationForm.base_fields if name not in limits)
    return JsonResponse(
        api.as_json(Automation.current(), *others)
        | {
            "dailyBudgetUsd": api.as_number(limits["daily_budget_usd"]),
            "mostPlanPercent": limits["most_plan_percent"],
        }
    )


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


def get_patch(request: HttpRequest, task_id: int) -> HttpResponse:
    task, patch = find(Task, task_id), b""
    if work := changes.current(task.checkout, purpose=SnapshotPurpose.READ):
        options = ("-p", "--binary", "--find-renames", work.base, work.tree)
        found = git.run(task.project.folder, "diff-tree", *options, most_bytes=MOST_PATCH_BYTES)
        if found.is_truncated:
            raise Refusal("too_large", "This patch is over 100 MB. Use git in the task’s worktree.")
        patch = found.data
    return responses.file(patch, f"task-{task_id}.patch")
