"""The background jobs that land work, or finish a landing that was cut short."""

from collections.abc import Iterable, Iterator

from django.db.models import Exists, OuterRef, Q

from landing import advancing
from landing.local import recovery
from landing.models import Landing, LandingRequest, LandingState
from orchestrator.core.db import RareRows
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from projects.models import Project
from tasks.models import Task, Turn

# If a queued task's agent is working, the queue skips that task and takes the next one.
_WORKING = Turn.objects.live().filter(
    Q(task=OuterRef("task")) | Q(task__step__chain=OuterRef("chain"))
)
_READY = RareRows(LandingRequest.objects.queued().filter(~Exists(_WORKING)))


class AdvanceQueue(Job):
    """Takes the first request in each base branch's queue as far as it can go.

    Delivery: a request stays queued until the transaction that records its landing or its failure,
    so a crash only costs another try.
    """

    transient_refusals = ("busy", "turn_running", "base_moved", "in_trash")

    def due(self) -> Iterator[int]:
        firsts: dict[tuple[int, str], LandingRequest] = {}
        for request in _READY.filter():
            firsts.setdefault((request.task.project_id, request.base_branch), request)
        for request in firsts.values():
            if not request.is_being_checked:
                yield request.pk

    def run(self, row_id: int, run: Run) -> None:
        request = LandingRequest.objects.get(pk=row_id)
        try:
            advancing.advance_queued(request)
        except Refusal as refusal:
            if refusal.code not in ("base_busy", "cleanup_pending") or not refusal.retryable:
                raise
            if request.error != (cause := refusal.message.partition(". ")[0] + "."):
                request.update(error=cause)
            raise Refusal("busy", cause) from refusal

    def record_failure(self, row_id: int, refusal: Refusal) -> None:
        for request in LandingRequest.objects.queued().filter(pk=row_id):
            advancing.fail(request, refusal)


class SettleLanding(Job):
    """Asks git how a landing ended whose process died. A live one holds its checkout's lock.

    Delivery: at least once. The landing stays pending, and holds turns up, until git has answered.
    """

    transient_refusals = ("busy",)

    def due(self) -> Iterable[int]:
        return recovery.tasks_being_landed()

    def run(self, row_id: int, run: Run) -> None:
        task = Task.with_trash.get(pk=row_id)
        with task.checkout.lock(wait=0), recovery.project_lock(task.project, wait=1):
            recovery.settle_interrupted(task)


class CleanUpAfterMerge(Job):
    """Takes back the files that a failed merge left in the person's checkout.

    Delivery: at least once, and again each minute until the checkout is as it was.
    """

    transient_refusals = ("busy", "cleanup_pending")  # the Work Center shows the cause
    retry_seconds = 60

    def due(self) -> Iterable[int]:
        cleaning = Landing.objects.filter(state=LandingState.CLEANING)
        return set(cleaning.values_list("task__project", flat=True))

    def run(self, row_id: int, run: Run) -> None:
        recovery.require_clean(Project.with_trash.get(pk=row_id), wait=1)
