"""What becomes of a task's reviews when its checkout, or the task itself, goes.

The journal's row is written with the intent. It is marked as succeeded once the thing is seen to
be gone, so a crash in between changes nothing.
"""

from collections import defaultdict
from contextlib import suppress
from pathlib import Path

from django.utils import timezone

from orchestrator.core import db, events
from orchestrator.core.errors import Refusal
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
    State,
    Submission,
    Verb,
)
from reviews.models.request import RequestQuerySet
from tasks.events import TaskChanged
from tasks.guards import Passage, Step
from tasks.models import Task


def note_intent(passage: Passage) -> None:
    task, step = passage.task, passage.step
    requests = Request.objects.filter(task=task)
    if not requests.exists():
        return
    if step is Step.MOVE:
        _waive(requests, passage, "The task was moved to another project.")
    elif step in (Step.DELETE, Step.RECLAIM):
        Cleanup.objects.create(
            task_number=task.pk,
            kind=step.name.lower(),
            actor=passage.waived_by,
            waived=_waive(requests, passage, "The task was deleted."),
            retiring=list(requests.still_accepted().values_list("current", flat=True)),
        )
    elif step is Step.RESTORE:
        _take_waivers_back(task)
    elif step is Step.PURGE:
        _purge(task, requests)


def _waive(requests: RequestQuerySet, passage: Passage, reason: str) -> dict[int, str]:
    """Returns the state that each had. Without a person to waive, the guard has let none by."""
    were = {}
    for request in requests.in_the_way_of(passage.step):
        were[request.pk] = request.state
        records.decide(request, State.WAIVED, Verb.WAIVE, passage.waived_by, reason=reason)
    return were


def _take_waivers_back(task: Task) -> None:
    entries = Cleanup.objects.filter(task_number=task.pk, kind=CleanupKind.DELETE)
    if (entry := entries.last()) is None:
        return
    for request in task.reviews.filter(pk__in=list(entry.waived), state=State.WAIVED):
        was = State(entry.waived[str(request.pk)])
        records.decide(request, was, Verb.RESTORE, "orchestrator", reason="The task was restored.")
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


def finish_pending(task_id: int | None = None) -> None:
    pending = Cleanup.objects.filter(succeeded_at=None)
    for entry in pending.filter(task_number=task_id) if task_id else pending:
        with suppress(Refusal):  # git is busy, and it is tried again
            if _is_done(entry):
                _succeed(entry)


def _is_done(entry: Cleanup) -> bool:
    if entry.kind != CleanupKind.PURGE:
        task = Task.with_trash.filter(pk=entry.task_number).first()
        return not (task and task.worktree and task.folder.exists())
    if entry.folder and Path(entry.folder, ".git").exists():
        code.unpin(Path(entry.folder), entry.refs)
    return True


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
