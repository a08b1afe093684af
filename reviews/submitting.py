"""Opens a review, or adds a revision to one."""

from dataclasses import asdict, dataclass, field
from typing import Any

from django.conf import settings

from orchestrator.core import db
from orchestrator.core.errors import BadInput, Forbidden, NotFound, Refusal
from reviews import records
from reviews.capture import code, document
from reviews.models import Artifact, Kind, Request, State, Submission
from tasks import guards, idle, statuses, transcript
from tasks.guards import Operation
from tasks.models import Task
from worktrees import checkouts, repair

AGENT = "agent"
MOST_REQUESTS = 50


@dataclass(frozen=True)
class NewSubmission:
    output_key: str
    kind: str
    idempotency_key: str
    path: str = ""
    required: bool = False
    summary: str = ""
    requested_decision: str = ""
    evidence: list[dict[str, str]] = field(default_factory=list)
    validation: list[dict[str, str]] = field(default_factory=list)
    request_id: int | None = None
    expected_version: int | None = None
    expected_submission_id: int | None = None
    commit_message: str = ""

    @property
    def digest(self) -> str:
        """A hash of the submission, without the commit message, which is not part of a revision."""
        return records.digest(
            {name: value for name, value in asdict(self).items() if name != "commit_message"}
        )


def submit_between_turns(task: Task, submitted: NewSubmission, by: str) -> Submission:
    if replayed := _replay(task, submitted):
        return replayed
    with idle.between_turns(task):
        if not task.checkout.branch:
            raise Refusal("nothing_to_review", "This task has not started.")
        _request_for(task, submitted)
        repair.ensure(task.checkout)
        return submit(task, submitted, by)


def submit(task: Task, submitted: NewSubmission, by: str) -> Submission:
    """Capture and store a revision. The caller must hold the task's lock, as a turn does."""
    if replayed := _replay(task, submitted):
        return replayed
    task.refresh_from_db()
    is_new, epoch = _request_for(task, submitted).pk is None, task.checkout.content_epoch
    checkouts.verify(task.checkout)
    required = task.reviews.filter(output_key=submitted.output_key, required=True)
    if submitted.required or required.exists():
        guards.prepare(task, Operation.REQUIRE_REVIEW)
    if submitted.kind == Kind.CODE:
        artifact = code.capture(task, may_be_empty=not is_new, message=submitted.commit_message)
    else:
        artifact = document.capture(task, submitted.path)
    try:
        with db.write(durable=True):
            # The person may have decided on the last revision while this one was being captured.
            return store(_request_for(task, submitted), submitted, artifact, epoch, by)
    except Refusal:
        code.unpin(task.checkout.folder, list(artifact.pins))
        raise


def _replay(task: Task, submitted: NewSubmission) -> Submission | None:
    earlier = Submission.objects.filter(
        request__task=task, idempotency_key=submitted.idempotency_key
    )
    if (found := earlier.first()) and found.digest != submitted.digest:
        raise Refusal("idempotency_conflict", "This key was already used for another submission.")
    return found


def _request_for(task: Task, submitted: NewSubmission) -> Request:
    """The review that the submission revises, or else a new, unsaved one."""
    request = task.reviews.filter(output_key=submitted.output_key).first()
    if submitted.request_id and not (request and request.pk == submitted.request_id):
        message = f"This task has no review {submitted.request_id} of “{submitted.output_key}”."
        raise NotFound("not_found", message)
    if request is None:
        if not settings.REVIEW_REQUESTS:
            raise Forbidden("creation_disabled", "New reviews are switched off on this instance.")
        if task.reviews.count() >= MOST_REQUESTS:
            raise Refusal("too_many", f"A task can have at most {MOST_REQUESTS} reviews.")
        return Request(
            task=task, output_key=submitted.output_key, kind=submitted.kind, required=False
        )
    if request.kind != submitted.kind:
        raise BadInput("kind_mismatch", f"“{request}” is a {request.kind} review.")
    if not submitted.request_id:
        message = f"“{request}” has a review. To revise it, give its id, version and submission."
        raise Refusal("version_conflict", message, current=request.position)
    require_position(request, submitted.expected_submission_id, submitted.expected_version)
    return request


def require_position(request: Request, submission_id: int | None, version: int | None) -> None:
    if submission_id != request.current_id:
        message = f"Revision {request.submission.revision} has replaced that one."
        raise Refusal("revision_changed", message, current=request.position)
    if version != request.version:
        message = f"This review has moved on, and is now: {request.get_state_display().lower()}."
        raise Refusal("version_conflict", message, current=request.position)


def store(
    request: Request, submitted: NewSubmission, artifact: Artifact, epoch: int, by: str
) -> Submission:
    task = request.task
    # A revision can add the requirement, but only a person's waiver lifts it.
    request.required |= submitted.required
    request.state, request.version, request.is_outdated = State.PENDING, request.version + 1, False
    request.save()
    artifact.save()
    said: dict[str, Any] = {
        name: getattr(submitted, name)
        for name in ("summary", "requested_decision", "evidence", "validation", "idempotency_key")
    }
    submission = request.current = request.submissions.create(
        revision=request.submissions.count() + 1,
        artifact=artifact,
        submitted_by=by,
        epoch=epoch,
        generation=task.generation,
        session_id=(task.session or {}).get("id", ""),
        digest=submitted.digest,
        version=request.version,
        **said,
    )
    request.save(update_fields=["current"])
    news = f"Revision {submission.revision} of “{request}” was submitted for review."
    transcript.notice(task, news)
    statuses.announce(task)
    return submission
