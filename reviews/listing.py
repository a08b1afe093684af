"""A task's reviews as they stand, and one page of their history."""

from orchestrator.core.api import as_json
from orchestrator.core.lookup import find
from reviews import applicability, decisions
from reviews.models import Request, Submission
from reviews.serializers import Json, submission_json
from tasks.models import Task

PAGE_SIZE = 50


def read(task: Task, request_id: int | None, limit: int | None, cursor: int | None) -> Json:
    requests, limit = task.reviews.with_related(), limit or PAGE_SIZE
    if request_id:
        requests = requests.filter(pk=find(requests, request_id).pk)
    history = Submission.objects.filter(request__in=requests, pk__lt=cursor or 2**62)
    history = history.select_related("artifact").defer("artifact__content")
    found = list(history.prefetch_related("actions", "receipts").order_by("-pk")[: limit + 1])
    return {
        "requests": [_request_json(request) for request in requests],
        "history": [submission_json(submission) for submission in found[:limit]],
        "nextCursor": str(found[limit - 1].pk) if found[limit:] else None,
    }


def _request_json(request: Request) -> Json:
    finding = applicability.assess(request.submission)
    return {
        **as_json(request, "id", "output_key", "kind", "required", "state", "version"),
        "submissionId": request.current_id,
        "revision": request.submission.revision,
        "applicability": finding.state,
        "applicabilityReason": finding.cause,
        "allowedActions": decisions.allowed(request, finding),
    }
