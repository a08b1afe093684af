"""Whether what was submitted is still what the task holds."""

from contextlib import suppress
from dataclasses import dataclass
from enum import StrEnum

from django.db.models import F

from orchestrator.core import db, events, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.repository import Head
from reviews import cleanups
from reviews.capture import document, marker
from reviews.models import Artifact, ReceiptKind, Request, State, Submission
from tasks.events import TaskChanged
from tasks.models import Task
from worktrees import bases, changes, checkouts, repair


class Applicability(StrEnum):
    CURRENT = "current"
    LANDED = "landed"
    RETIRED = "retired"
    CHANGED = "changed"
    UNAVAILABLE = "unavailable"


class Cause(StrEnum):
    EPOCH = "The task has had a turn, a sync, a rewind or the like since."
    HEAD = "The task's branch has moved since."
    BASE = "The base branch has moved since."
    FILES = "The worktree has other changes since."
    DOCUMENT = "The document has changed since."
    NO_CHECKOUT = "The task has no worktree to compare it with."
    NO_PINS = "The repository no longer holds what was submitted."


@dataclass(frozen=True)
class Finding:
    state: Applicability
    cause: Cause | None = None

    @property
    def is_current(self) -> bool:
        return self.state is Applicability.CURRENT

    @property
    def is_valid(self) -> bool:
        return self.cause is None


def reconcile(request: Request) -> Finding:
    """Compare the submission with the checkout, and store the result in `is_outdated`."""
    finding = assess(request.submission)
    if request.is_outdated == finding.is_valid:
        request.is_outdated = not finding.is_valid
        with db.write():
            same = Request.objects.filter(pk=request.pk, current=request.current_id)
            same.update(is_outdated=request.is_outdated)
            events.publish(TaskChanged(request.task_id))
    return finding


def reconcile_task(task: Task) -> None:
    for request in task.reviews.with_related().filter(state=State.ACCEPTED):
        reconcile(request)


def reconcile_all() -> None:
    """Recheck accepted required reviews, to catch changes made outside Orchestrator."""
    accepted = (
        Request.objects.with_related()
        .required_unwaived()
        .filter(state=State.ACCEPTED, task__trashed_at=None)
    )
    current = accepted.filter(current__epoch=F("task__checkout__content_epoch"))
    for request in current.exclude(current__receipts__kind=ReceiptKind.LANDED):
        with suppress(Refusal):
            reconcile(request)


def assess(submission: Submission) -> Finding:
    artifact = submission.artifact
    task = Task.with_trash.select_related("project", "checkout__project").get(
        reviews=submission.request_id
    )
    try:
        marker.folder_of(artifact)
    except Refusal:
        return Finding(Applicability.UNAVAILABLE, Cause.NO_PINS)
    if submission.epoch != task.checkout.content_epoch:
        return Finding(Applicability.CHANGED, Cause.EPOCH)
    receipts = set(submission.receipts.values_list("kind", flat=True))
    tip = task.checkout.tip() if artifact.is_code else None
    if tip and tip != artifact.head:
        return Finding(Applicability.CHANGED, Cause.HEAD)
    if ReceiptKind.LANDED in receipts:
        return Finding(Applicability.LANDED)
    if not task.checkout.has_files or not (head := checkouts.head_if_sound(task.checkout)):
        if ReceiptKind.RETIRED in receipts or cleanups.is_retiring(submission):
            return Finding(Applicability.RETIRED)
        return Finding(Applicability.UNAVAILABLE, Cause.NO_CHECKOUT)
    if artifact.is_code:
        cause = _code_differs(task, head, artifact)
    else:
        cause = document_differs(task, artifact)
    return Finding(Applicability.CHANGED if cause else Applicability.CURRENT, cause)


def _code_differs(task: Task, head: Head, artifact: Artifact) -> Cause | None:
    if repair.drift(task.checkout, head) or head.commit != artifact.head:
        return Cause.HEAD
    try:
        if (
            repository.unfinished_operation(task.checkout.folder)
            or changes.tree_to_land(task.checkout) != artifact.tree
        ):
            return Cause.FILES
    except Refusal:
        return Cause.FILES
    try:
        now = (bases.read_base(task.checkout).pin, task.checkout.base_branch)
        return Cause.BASE if now != (artifact.target, artifact.base_branch) else None
    except Refusal:
        return Cause.BASE


def document_differs(task: Task, artifact: Artifact) -> Cause | None:
    try:
        now = document.read(task, artifact.path)
    except Refusal:
        return Cause.DOCUMENT
    is_same = (now.sha256, now.resolved_path) == (artifact.sha256, artifact.resolved_path)
    return None if is_same else Cause.DOCUMENT
