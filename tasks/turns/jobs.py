"""The background jobs of a conversation."""

from collections.abc import Iterable, Iterator, Mapping

from django.db.models import QuerySet
from django.utils import timezone

from agents.models import Preferences
from orchestrator.core import db
from orchestrator.core.jobs.base import Job, QueueName, Run
from orchestrator.core.models import Worker
from tasks import hooks
from tasks.models import Card, Handoff, Message, Task, Turn, TurnState
from tasks.turns import handoffs, lifecycle, stop_notes, workers
from tasks.turns.runner import TurnRunner


class RunTurn(Job):
    """Delivery: a waiting turn runs once, on one worker.

    A running turn with no live run was cut short. Its processes are ended, it is settled as
    interrupted, and one new turn resumes it.
    """

    queue = QueueName.SHARED
    pause = 0.02

    def __init__(self, worker: Worker | None = None) -> None:
        """`worker` is this worker's lease, where there may be several."""
        self._worker = worker
        self._not_to_start: set[int] = set()  # turns claimed only so that they can be ended

    def due(self) -> Iterator[int]:
        return (turn.pk for turn in self._due_turns())

    def _due_turns(self) -> Iterator[Turn]:
        turns = list(_live())
        free, held = 0, set[int]()
        if any(turn.state == TurnState.WAITING for turn in turns):
            free = _free_places(turns)
            held = {pk for _, tasks in hooks.TURN_HOLDS for pk in tasks()}
        for turn in turns:
            if turn.state == TurnState.RUNNING:
                if turn.worker_id in (None, self._worker and self._worker.pk):
                    yield turn
            elif stop_notes.left_at(turn):
                yield turn
            elif free > 0 and turn.task_id not in held:
                free -= 1
                yield turn

    def claim(self, row_id: int) -> bool:
        if (turn := next((each for each in self._due_turns() if each.pk == row_id), None)) is None:
            return False
        is_orphan = turn.state == TurnState.RUNNING
        if not is_orphan and not stop_notes.left_at(turn):
            is_for_another = self._worker and workers.should_leave_to_another(turn, self._worker)
            return not is_for_another and lifecycle.claim(turn, self._worker)
        if is_orphan and not lifecycle.adopt(turn, self._worker):
            return False
        self._not_to_start.add(row_id)
        return True

    def run(self, row_id: int, run: Run) -> None:
        if row_id in self._not_to_start:
            self._not_to_start.remove(row_id)
            run.stopping.set()
        if turn := _live().filter(pk=row_id).first():
            TurnRunner(turn, self._worker.name if self._worker else "worker", run).run()

    def signal(self, runs: Mapping[int, Run]) -> None:
        with_input = set(Message.objects.needing_a_turn().order_by().values_list("task"))
        for turn in _live().filter(pk__in=runs):
            if turn.stop_requested_at or stop_notes.left_at(turn):
                runs[turn.pk].stopping.set()
            elif (turn.task_id,) in with_input:
                runs[turn.pk].has_input.set()


def _live() -> QuerySet[Turn]:
    return Turn.objects.live().defer("prompt")


def _free_places(turns: list[Turn]) -> int:
    """How many more turns may run, across all workers. A turn awaiting an answer does not count."""
    asking = set(Card.objects.holding_up_a_turn().values_list("task", flat=True))
    used = sum(turn.state == TurnState.RUNNING and turn.task_id not in asking for turn in turns)
    return Preferences.current().turn_cap - used


class SummariseSession(Job):
    """Delivery: at least once. No turn of the task starts until its summary is stored."""

    def due(self) -> Iterable[int]:
        return Handoff.objects.filter(is_pending=True).values_list("pk", flat=True)

    def run(self, row_id: int, run: Run) -> None:
        handoffs.write_summary(row_id)


class RetryFailedTurn(Job):
    """Delivery: exactly once. The transaction that begins the turn clears the task's timer."""

    cap = 1

    def due(self) -> "QuerySet[Task, int]":
        due = Task.objects.filter(resume_at__lte=timezone.now())
        return due.order_by("resume_at").values_list("pk", flat=True)

    def run(self, row_id: int, run: Run) -> None:
        with db.write():
            if row_id in self.due():
                lifecycle.begin(Task.objects.get(pk=row_id))
