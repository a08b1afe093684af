"""The JSON routes that act on a task's worktree."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core import api
from orchestrator.core.lookup import find
from orchestrator.core.responses import with_toast
from tasks import worktree_actions
from tasks.api.shared import task_response
from tasks.forms import RewindForm
from tasks.models import Task
from worktrees.forms import CommitForm
from worktrees.shared_state import actions as shared_state


def sync_task(request: HttpRequest, task_id: int) -> HttpResponse:
    conflicting = worktree_actions.sync_task(find(Task, task_id), **api.read(request, CommitForm))
    return task_response(task_id, conflicts=conflicting)


def rewind_files(request: HttpRequest, task_id: int) -> HttpResponse:
    worktree_actions.rewind_task(find(Task, task_id), **api.read(request, RewindForm))
    return with_toast(
        task_response(task_id), "The files are put back. Undo is in the conversation."
    )


def list_shared_changes(request: HttpRequest, task_id: int) -> HttpResponse:
    found = find(Task, task_id).checkout.shared_changes.values("id", "state", "summary")
    return JsonResponse({"changes": list(found)})


def keep_change(request: HttpRequest, task_id: int, change_id: int) -> HttpResponse:
    shared_state.keep(find(find(Task, task_id).checkout.shared_changes.all(), change_id))
    return task_response(task_id)


def put_back(request: HttpRequest, task_id: int, change_id: int) -> HttpResponse:
    shared_state.put_back(find(find(Task, task_id).checkout.shared_changes.all(), change_id))
    return task_response(task_id)
