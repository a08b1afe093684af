"""Shares turns among several workers, and handles the turns of a worker that is gone."""

from collections.abc import Iterator
from datetime import timedelta

from django.db.models import Count
from django.utils import timezone

from orchestrator.core import db, events, leases
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from orchestrator.core.models import Worker
from tasks import transcript
from tasks.events import TaskChanged
from tasks.models import Task, Turn

# How long a turn is left for a less busy worker. It is short, since that worker may be frozen.
_WAIT_FOR_IDLER_WORKER = timedelta(seconds=2)


def should_leave_to_another(turn: Turn, own: Worker) -> bool:
    """Whether a less busy worker should get the first chance to take the turn."""
    own_load = own.turns.count()
    idler = Worker.objects.live().annotate(load=Count("turns")).filter(load__lt=own_load)
    return timezone.now() - turn.created_at < _WAIT_FOR_IDLER_WORKER and idler.exists()


class WatchWorker(Job):
    """Forgets other workers that are dead, and marks those with an expired lease as lost.

    Delivery: at least once. Every worker does it, because only one on the same machine can tell
    that a worker is dead.
    """

    queue = None
    pause = 0.5

    def __init__(self, own: Worker) -> None:
        self._own = own

    def due(self) -> Iterator[int]:
        if others := list(Worker.objects.exclude(pk=self._own.pk)):
            live = set(Worker.objects.live().values_list("pk", flat=True))
            for other in others:
                has_expired = other.pk not in live
                if leases.has_ended(other, has_expired) or (has_expired and not other.is_lost):
                    yield other.pk

    def run(self, row_id: int, run: Run) -> None:
        has_expired = not Worker.objects.live().filter(pk=row_id).exists()
        for other in Worker.objects.filter(pk=row_id):
            if leases.has_ended(other, has_expired) and leases.end_leftovers(other):
                leases.forget(other)
            elif has_expired and not other.is_lost:
                _give_up_on(other)


def _give_up_on(worker: Worker) -> None:
    with db.write():
        # The worker may have just renewed its lease. Once it is marked as lost, it cannot.
        expired = Worker.objects.filter(pk=worker.pk).exclude(pk__in=Worker.objects.live())
        if not expired.update(is_lost=True):
            return
        for task_id in (tasks := worker.turns.values_list("task", flat=True)):
            events.publish(TaskChanged(task_id))
        if not tasks:
            leases.forget(worker)


def declare_dead(task: Task, person: str) -> None:
    """A person confirms that the task's lost worker is dead, so its turns resume elsewhere."""
    with db.write(durable=True):
        if not (worker := Worker.objects.filter(turns__task=task, is_lost=True).first()):
            raise Refusal("worker_not_lost", "This task is not waiting for a lost worker.")
        for turn in worker.turns.select_related("task"):
            news = f"{worker} was declared dead by {person}."
            transcript.notice(turn.task, news, turn=turn)
        leases.forget(worker)
