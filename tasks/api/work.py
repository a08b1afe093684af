"""A task's files, and landing them."""

from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core import api
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from tasks import serializers
from tasks.api.shared import task_response
from tasks.diffs.forms import DiffViewForm
from tasks.forms import CommitForm, MergeForm, PathForm, PullRequestMergeForm, RewindForm, SideForm
from tasks.landing import conflicts, pull_requests, radar, standing, sync
from tasks.landing.merge import merge_task
from tasks.models import LandingState, Task
from tasks.shared_state import actions as shared_state
from tasks.worktrees import changes, prepared_files, rewind


def get_diff(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    if turn_id := cleaned(DiffViewForm(request.GET))["turn"]:
        return JsonResponse(
            serializers.changes_json(changes.of_turn(find(task.turns.all(), turn_id)))
        )
    return JsonResponse(serializers.standing_json(standing.of(task)))


def list_clashes(request: HttpRequest, task_id: int) -> HttpResponse:
    found = [
        {"taskId": each.task_id if each.other_id == task_id else each.other_id, "paths": each.paths}
        for each in radar.clashes_of(find(Task, task_id))
    ]
    return JsonResponse({"conflicts": found})


def merge(request: HttpRequest, task_id: int) -> HttpResponse:
    merge_task(find(Task, task_id), **api.read(request, MergeForm))
    return task_response(task_id)


def list_landings(request: HttpRequest, task_id: int) -> HttpResponse:
    landed = find(Task, task_id).landings.filter(state=LandingState.LANDED)
    return JsonResponse({"landings": [serializers.landing_json(each) for each in landed]})


def sync_task(request: HttpRequest, task_id: int) -> HttpResponse:
    conflicting = sync.sync(find(Task, task_id), **api.read_either(request, CommitForm))
    return task_response(task_id, conflicts=conflicting)


def choose_side(request: HttpRequest, task_id: int) -> HttpResponse:
    conflicts.choose(find(Task, task_id), **api.read_either(request, SideForm))
    return task_response(task_id)


def include_file(request: HttpRequest, task_id: int) -> HttpResponse:
    prepared_files.include(find(Task, task_id), **api.read_either(request, PathForm))
    return task_response(task_id)


def rewind_files(request: HttpRequest, task_id: int) -> HttpResponse:
    rewind.rewind_task(find(Task, task_id), **api.read(request, RewindForm))
    return task_response(task_id)


def list_shared_changes(request: HttpRequest, task_id: int) -> HttpResponse:
    found = find(Task, task_id).shared_changes.values("id", "state", "summary")
    return JsonResponse({"changes": list(found)})


def keep_change(request: HttpRequest, task_id: int, change_id: int) -> HttpResponse:
    shared_state.keep(find(find(Task, task_id).shared_changes.all(), change_id))
    return task_response(task_id)


def put_back(request: HttpRequest, task_id: int, change_id: int) -> HttpResponse:
    shared_state.put_back(find(find(Task, task_id).shared_changes.all(), change_id))
    return task_response(task_id)


def get_pull_request(request: HttpRequest, task_id: int) -> HttpResponse:
    latest = find(Task, task_id).pull_requests.last()
    return JsonResponse({"pullRequest": serializers.pull_request_json(latest) if latest else None})


def publish(request: HttpRequest, task_id: int) -> HttpResponse:
    pull_requests.publish(find(Task, task_id), **api.read(request, MergeForm))
    return task_response(task_id)


def merge_pull_request(request: HttpRequest, task_id: int) -> HttpResponse:
    task = find(Task, task_id)
    pull_requests.merge(task, **api.read(request, PullRequestMergeForm))
    return task_response(task_id, 202 if pull_requests.open_one(task) else 200)
