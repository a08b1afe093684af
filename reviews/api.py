from collections.abc import Callable
from functools import wraps
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core import api, gate, responses
from orchestrator.core.errors import Refusal, Unprocessable
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from reviews import listing, previews, serializers, submitting
from reviews.capture import marker
from reviews.forms import ListForm, SubmissionForm
from reviews.models import Artifact
from tasks.models import Task
from tasks.serializers import changes_json
from worktrees.changes import Changes


def of_a_task(view: Callable[..., HttpResponse]) -> api.View:
    @wraps(view)
    def with_task(request: HttpRequest, task_id: int, **ids: Any) -> HttpResponse:
        task = find(Task, task_id)
        try:
            return view(request, task, **ids)
        except Refusal as refusal:
            refusal.message = serializers.without_paths(refusal.message, task)
            raise

    return with_task


@of_a_task
def list_reviews(request: HttpRequest, task: Task) -> HttpResponse:
    return JsonResponse(listing.read(task, **cleaned(ListForm(request.GET))))


@of_a_task
def submit(request: HttpRequest, task: Task) -> HttpResponse:
    by = "script" if gate.uses_token(request) else gate.person(request)
    submitted = submitting.NewSubmission(**api.read(request, SubmissionForm))
    submission = submitting.submit_between_turns(task, submitted, by)
    return JsonResponse(serializers.submission_reply(submission), status=201)


def _artifact(task: Task, request_id: int, submission_id: int) -> Artifact:
    return find(find(task.reviews.all(), request_id).submissions.all(), submission_id).artifact


@of_a_task
def get_artifact(request: HttpRequest, task: Task, **ids: int) -> HttpResponse:
    artifact = _artifact(task, **ids)
    folder, manifest = marker.folder_of(artifact), serializers.manifest(artifact)
    if not artifact.is_code:
        return JsonResponse({"manifest": manifest, "text": artifact.text})
    preview = previews.read(folder, artifact)
    files = changes_json(Changes("", "", "", preview.files))["files"]
    limits = {"truncated": bool(preview.limit), "reason": preview.limit or None}
    return JsonResponse({"manifest": manifest, "files": files, "diff": preview.diff, **limits})


@of_a_task
def get_raw(request: HttpRequest, task: Task, **ids: int) -> HttpResponse:
    artifact = _artifact(task, **ids)
    if artifact.is_code:
        raise Unprocessable("not_a_document", "Only a document has raw bytes.")
    marker.folder_of(artifact)
    response = responses.file(bytes(artifact.content), artifact.path.rpartition("/")[2])
    response["Content-Type"] = "text/markdown;charset=utf-8"
    response["ETag"] = f'"{artifact.sha256}"'
    return response
