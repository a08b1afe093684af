"""The JSON routes that act on a task's worktree."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core import api
from orchestrator.core.lookup import find
from tasks import worktree_actions
from tasks.api.shared import task_response
from tasks.models import Task
from worktrees.forms import CommitForm


def sync_task(request: HttpRequest, task_id: int) -> HttpResponse:
    conflicting = worktree_actions.sync_task(find(Task, task_id), **api.read(request, CommitForm))
    return task_response(task_id, conflicts=conflicting)


def list_shared_changes(request: HttpRequest, task_id: int) -> HttpResponse:
    found = find(Task, task_id).checkout.shared_changes.values("id", "state", "summary")
    return JsonResponse({"changes": list(found)})
