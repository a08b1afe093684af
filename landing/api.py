from django.http import HttpRequest, HttpResponse, JsonResponse

from chains.api import find_chain
from landing import (
    actions,
    coming_conflicts,
    pull_requests,
    pushed_work,
    queue,
    review_merges,
    team_review,
)
from landing.forms import (
    ChainMergeForm,
    ConfirmForm,
    LandForm,
    PullRequestMergeForm,
    PushedWorkForm,
)
from landing.models import LandingRequest, LandingState, Route
from landing.serializers import landing_json, pull_request_json, queue_entry_json
from orchestrator.core import api, gate
from orchestrator.core.lookup import find
from projects.models import Project
from reviews.api import of_a_task
from reviews.decisions import Decision
from reviews.forms import DecisionForm
from tasks.api.shared import task_response
from tasks.models import Task
from worktrees.forms import CommitForm


def merge_pull_request(request: HttpRequest, task_id: int) -> HttpResponse:
    task, values = find(Task, task_id), api.read(request, PullRequestMergeForm)
    actions.land(task, Route.MERGE_PULL_REQUEST, auto_merge=values.pop("auto"), **values)
    return task_response(task_id, 202 if pull_requests.open_one(task) else 200)


def queue_task(request: HttpRequest, task_id: int) -> HttpResponse:
    values = api.read(request, LandForm)
    values["confirmed_by"] = _confirmer(request, values.pop("confirm"))
    return _entry_response(queue.add(find(Task, task_id), **values), 202)


def queue_chain(request: HttpRequest, chain_id: int) -> HttpResponse:
    values = api.read(request, ChainMergeForm)
    return _entry_response(queue.add(find_chain(chain_id), **values), 202)


def decide_review(request: HttpRequest, task_id: int, request_id: int) -> HttpResponse:
    return _decide_review(request, task_id, request_id=request_id, actor=gate.person(request))


@of_a_task
def _decide_review(request: HttpRequest, task: Task, request_id: int, actor: str) -> HttpResponse:
    review = find(task.reviews.with_related(), request_id)
    reply = review_merges.decide(review, Decision(**api.read(request, DecisionForm)), actor)
    return JsonResponse(reply.body, status=reply.status)


def list_landings(request: HttpRequest, task_id: int) -> HttpResponse:
    landed = find(Task, task_id).landings.filter(state=LandingState.LANDED)
    return JsonResponse({"landings": [landing_json(each) for each in landed]})


def get_pull_request(request: HttpRequest, task_id: int) -> HttpResponse:
    latest = find(Task, task_id).pull_requests.last()
    return JsonResponse({"pullRequest": pull_request_json(latest) if latest else None})


def list_coming_conflicts(request: HttpRequest, task_id: int) -> HttpResponse:
    found = [
        {"taskId": each.task_id if each.other_id == task_id else each.other_id, "paths": each.paths}
        for each in coming_conflicts.of_task(find(Task, task_id))
    ]
    return JsonResponse({"conflicts": found})


def list_entries(request: HttpRequest, project_id: int) -> HttpResponse:
    entries = LandingRequest.objects.filter(task__project=find(Project, project_id))
    found = {"queued": entries.queued(), "failed": entries.needing_the_person()}
    return JsonResponse({name: list(map(queue_entry_json, rows)) for name, rows in found.items()})


def retry_entry(request: HttpRequest, entry_id: int) -> HttpResponse:
    confirmed_by = _confirmer(request, **api.read(request, ConfirmForm))
    return _entry_response(queue.try_again(_entry(entry_id), confirmed_by), 202)


def _entry(entry_id: int) -> LandingRequest:
    return find(LandingRequest.objects.of_the_queue(), entry_id)


def _entry_response(entry: LandingRequest, status: int = 200) -> HttpResponse:
    return JsonResponse(queue_entry_json(entry), status=status)


def _confirmer(request: HttpRequest, confirm: bool) -> str:
    return gate.person(request) if confirm else ""


entry_action = api.Adapter(_entry, _entry_response)


def get_entry(request: HttpRequest, entry_id: int) -> HttpResponse:
    return _entry_response(_entry(entry_id))


def pull_their_commits(request: HttpRequest, task_id: int) -> HttpResponse:
    conflicts = team_review.pull(find(Task, task_id), **api.read(request, CommitForm))
    return task_response(task_id, conflicts=conflicts)


def go_on_with(request: HttpRequest, project_id: int) -> HttpResponse:
    task = pushed_work.go_on(find(Project, project_id), **api.read(request, PushedWorkForm))
    return task_response(task.pk, 201)
