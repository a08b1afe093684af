"""Makes the running threads agree with the turn rows.

Delivery: the rows are the queue. Whatever is asked for in one (a turn, a Stop, an answer) is
seen as it is committed, and again after any restart.
"""

import time
from collections.abc import Iterable

from agents.models import Preferences
from orchestrator.core import jobs
from orchestrator.core.models import Worker
from orchestrator.core.shortcuts import only_if_any
from orchestrator.core.watcher import Watcher
from tasks.models import (
    Card,
    Handoff,
    Landing,
    LandingState,
    Message,
    Turn,
    TurnState,
)
from tasks.turns import failures, handoffs, lifecycle, stop_notes, workers
from tasks.turns.runner import TurnRunner

_SHUTDOWN_SECONDS = 4


class TurnSupervisor(Watcher):
    def __init__(self, worker: Worker | None) -> None:
        """`worker` is this one's lease, where there may be several."""
        duties = [self._pass_on_stop_notes, self._reconcile]
        super().__init__("turn-supervisor", duties, pause=0.02, recheck=2)
        self._worker, self._is_extra = worker, bool(worker and worker.is_extra)
        self._runners: dict[int, TurnRunner] = {}

    def shut_down(self) -> None:
        """Interrupt the running turns. Waiting ones stay for the next start."""
        super().shut_down()
        deadline = time.monotonic() + _SHUTDOWN_SECONDS
        for runner in self._runners.values():
            runner.cut_short(TurnState.INTERRUPTED)
        for runner in self._runners.values():
            runner.join(max(0, deadline - time.monotonic()))

    def _pass_on_stop_notes(self) -> None:
        """Apart from `_reconcile`, whose writes fail on a full disk."""
        for runner in self._runners.values():
            if stop_notes.left_at(runner.turn):
                runner.cut_short(TurnState.STOPPED)

    def _reconcile(self) -> None:
        # Threads before rows: a runner settles its row before it ends.
        self._runners = {pk: runner for pk, runner in self._runners.items() if runner.is_alive()}
        if not self._is_extra:
            failures.resume_due()
        turns = list(_live_turns())
        summarising = self._write_summaries()  # after the turns: one may have come with its handoff
        with_input = set(_tasks_with_input())
        free, held = 0, summarising
        if any(turn.state == TurnState.WAITING for turn in turns):
            free, held = _free_places(turns), summarising | set(_tasks_that_are_landing())
        for turn in turns:
            if runner := self._runners.get(turn.pk):
                if turn.stop_requested_at:
                    runner.cut_short(TurnState.STOPPED)
                elif turn.task_id in with_input:
                    runner.notify_of_input()
            elif turn.state == TurnState.RUNNING:
                if not turn.worker_id or turn.worker_id == getattr(self._worker, "pk", None):
                    self._settle_orphan(turn)
            elif stop_notes.left_at(turn):
                self._start(turn, cut_short=TurnState.STOPPED)
            elif free > 0 and turn.task_id not in held:
                # The place goes with the turn, whichever worker gets that.
                free -= 1
                if self._should_take(turn) and lifecycle.claim(turn, self._worker):
                    self._start(turn)

    def _should_take(self, turn: Turn) -> bool:
        return not self._worker or not workers.is_better_left(turn, len(self._runners))

    def _settle_orphan(self, turn: Turn) -> None:
        """Its thread has died, but its agent may still be at work."""
        if lifecycle.adopt(turn, self._worker):
            self._start(turn, cut_short=TurnState.INTERRUPTED)

    def _start(self, turn: Turn, cut_short: TurnState | None = None) -> None:
        name = self._worker.name if self._worker else "worker"
        runner = self._runners[turn.pk] = TurnRunner(turn, name)
        if cut_short:
            runner.cut_short(cut_short)
        runner.start()

    def _write_summaries(self) -> set[int]:
        """Returns the tasks that wait for one."""
        pending = dict(_pending_handoffs())
        for pk in () if self._is_extra else pending:
            jobs.in_own_thread(handoffs.write_summary, pk)
        return set(pending.values())


def _free_places(turns: list[Turn]) -> int:
    """A turn that waits for the person uses none."""
    asking = set(Card.objects.holding_up_a_turn().values_list("task", flat=True))
    used = sum(turn.state == TurnState.RUNNING and turn.task_id not in asking for turn in turns)
    return Preferences.current().turn_cap - used


@only_if_any(Turn.objects.live())
def _live_turns() -> Iterable[Turn]:
    return Turn.objects.live().defer("prompt")


@only_if_any(Handoff.objects.filter(is_pending=True))
def _pending_handoffs() -> Iterable[tuple[int, int]]:
    return Handoff.objects.filter(is_pending=True).values_list("pk", "task")


@only_if_any(Message.objects.calling_for_a_turn())
def _tasks_with_input() -> Iterable[int]:
    return Message.objects.calling_for_a_turn().order_by().values_list("task", flat=True)


def _tasks_that_are_landing() -> Iterable[int]:
    return Landing.objects.filter(state=LandingState.PENDING).values_list("task", flat=True)
