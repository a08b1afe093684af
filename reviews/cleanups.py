"""What becomes of a task's reviews when its checkout, or the task itself, goes.

A `Cleanup` row is written before the removal, and marked as succeeded once the worktree or the pins
are gone, so a crash in between loses nothing.
"""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from django.utils import timezone

from orchestrator.core import db, events
from orchestrator.core.jobs.base import Job, Run
from reviews import records
from reviews.capture import code
from reviews.models import (
    Action,
    Artifact,
    Cleanup,
    CleanupKind,
    Receipt,
    ReceiptKind,
    Request,
    RequestQuerySet,
    State,
    Submission,
    Verb,
)
from tasks.events import TaskChanged
from tasks.guards import Attempt, Operation
from tasks.models import Task
from worktrees.models import Checkout


def record_operation(attempt: Attempt) -> None:
    task, operation = attempt.task, attempt.operation
    requests = Request.objects.filter(task=task)
    if not requests.exists():
        return
    if operation is Operation.MOVE:
        _waive(requests, attempt, "The task was moved to another project.")
    elif operation in (Operation.DELETE, Operation.RECLAIM):
        Cleanup.objects.create(
            task_number=task.pk,
            kind=operation.name.lower(),
            actor=attempt.waived_by,
            waived=_waive(requests, attempt, "The task was deleted."),
            retiring=list(requests.still_accepted().values_list("current", flat=True)),
        )
    elif operation is Operation.RESTORE:
        _take_waivers_back(task)
    elif operation is Operation.PURGE:
        _purge(task, requests)


def _waive(requests: RequestQuerySet, attempt: Attempt, reason: str) -> dict[int, str]:
    """Waive the reviews that block the operation, and return each one's previous state.

    If nobody agreed to waive them, the guard has already refused, so there are none here.
    """
    were = {}
    for request in requests.blocking(attempt.operation):
        were[request.pk] = request.state
        records.record_decision(request, State.WAIVED, Verb.WAIVE, attempt.waived_by, reason=reason)
    return were


def _take_waivers_back(task: Task) -> None:
    entries = Cleanup.objects.filter(task_number=task.pk, kind=CleanupKind.DELETE)
    if (entry := entries.last()) is None:
        return
    for request in task.reviews.filter(pk__in=list(entry.waived), state=State.WAIVED):
        was = State(entry.waived[str(request.pk)])
        records.record_decision(
            request, was, Verb.RESTORE, "orchestrator", reason="The task was restored."
        )
    entries.filter(succeeded_at=None).update(retiring=[], succeeded_at=timezone.now())


def _purge(task: Task, requests: RequestQuerySet) -> None:
    artifacts = list(Artifact.objects.filter(submission__request__in=requests).defer("content"))
    pins: dict[str, list[str]] = defaultdict(list)
    for artifact in artifacts:
        pins[artifact.project.path if artifact.project else ""] += artifact.pins
    for folder, refs in pins.items():
        Cleanup.objects.create(
            task_number=task.pk, kind=CleanupKind.PURGE, folder=folder, refs=refs
        )
    Action.objects.filter(request__in=requests).delete()
    Receipt.objects.filter(submission__request__in=requests).delete()
    Submission.objects.filter(request__in=requests).delete()
    Artifact.objects.filter(pk__in=[artifact.pk for artifact in artifacts]).delete()
    requests.delete()


def is_retiring(submission: Submission) -> bool:
    """Whether the worktree is gone, and `FinishCleanup` has yet to issue the retired receipt."""
    pending = Cleanup.objects.filter(task_number=submission.request.task_id, succeeded_at=None)
    return any(submission.pk in entry.retiring and _is_gone(entry) for entry in pending)


class FinishCleanup(Job):
    """Delivery: at least once. A `Cleanup` stays open until its worktree or its pins are gone."""

    def due(self) -> Iterator[int]:
        pending = Cleanup.objects.filter(succeeded_at=None)
        return (each.pk for each in pending if each.kind == CleanupKind.PURGE or _is_gone(each))

    def run(self, row_id: int, run: Run) -> None:
        entry = Cleanup.objects.get(pk=row_id)
        if entry.kind == CleanupKind.PURGE and entry.folder and Path(entry.folder, ".git").exists():
            code.unpin(Path(entry.folder), entry.refs)
        _succeed(entry)


def _is_gone(entry: Cleanup) -> bool:
    checkout = Checkout.objects.filter(task=entry.task_number).first()
    return not (checkout and checkout.path and checkout.folder.exists())


def _succeed(entry: Cleanup) -> None:
    with db.write():
        now = timezone.now()
        if Cleanup.objects.filter(pk=entry.pk, succeeded_at=None).update(succeeded_at=now):
            evidence = {"cleanupId": entry.pk, "cleanup": entry.kind, "observedAt": now.isoformat()}
            for submission in Submission.objects.filter(pk__in=entry.retiring):
                submission.receipts.get_or_create(
                    kind=ReceiptKind.RETIRED, defaults={"evidence": evidence}
                )
            events.publish(TaskChanged(entry.task_number))
