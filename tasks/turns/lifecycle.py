"""Begins a turn, which waits as a row until a worker claims it. `settling` ends it."""

from django.db.models import F, Q
from django.utils import timezone

from agents.contract import Mode
from orchestrator.core import db, events
from orchestrator.core.errors import Refusal
from orchestrator.core.models import Worker
from tasks import cards, guards, statuses, transcript, transcript_copies
from tasks.events import TaskChanged, TurnStarted
from tasks.guards import Operation
from tasks.models import QueuedMessage, Role, Status, Task, TaskFacts, Turn, TurnState
from tasks.turns import handoffs

CLEAR_COMMAND = "/clear"


def begin(task: Task, *, after_interruption: bool = False) -> Turn:
    """Create the next turn and give it the unassigned messages. No other turn may be live."""
    with db.write():
        if not task.turns.exists():
            guards.begin(task, Operation.START)
        # In plan mode, a plan's card stays open across turns until a new plan replaces it.
        cards.withdraw_open(task, keep_plans=task.permission_mode == Mode.PLAN)
        turn = task.turns.create(
            number=task.turns.count() + 1, after_interruption=after_interruption
        )
        task.messages.needing_a_turn().filter(turn=None).update(turn=turn)
        plans = {"resume_at": None, "start_at": None, "auto_start": False}
        if not Task.objects.filter(pk=task.pk).update(active_at=timezone.now(), **plans):
            raise Refusal("in_trash", "This task is in the trash. Restore it first.")
        statuses.set_status(task, Status.IN_PROGRESS)
        task.checkout.advance_epoch()
        if turn.number == 1 and task.first_attempt_id:
            _begin_other_attempts(task)
    return turn


def _begin_other_attempts(task: Task) -> None:
    for other in Task.objects.filter(first_attempt=task.first_attempt_id):
        if not other.turns.exists():
            base = {name: getattr(task.checkout, name) for name in ("base_branch", "has_own_base")}
            other.checkout.update(**base)
            transcript_copies.copy(task.messages.needing_a_turn(), other, awaits_delivery=True)
            begin(other)


def begin_from_queue(task: Task) -> None:
    with db.write():
        for queued in task.queue.all():
            if queued.is_being_edited:
                return
            is_clear = queued.text == CLEAR_COMMAND
            if is_clear:
                handoffs.end_session(task, "Context cleared.")
            else:
                add_queued(queued)
                begin(task)
            queued.delete()
            task.announce()
            if not is_clear:
                return


def add_queued(queued: QueuedMessage) -> None:
    files = queued.attachments.all()
    transcript.add(queued.task, Role.USER, queued.text, attachments=files, is_typed=queued.is_typed)


def claim(turn: Turn, worker: Worker | None) -> bool:
    with db.write():
        waiting = Turn.objects.filter(pk=turn.pk, state=TurnState.WAITING)
        if claimed := waiting.update(
            state=TurnState.RUNNING, started_at=timezone.now(), worker=worker
        ):
            now = timezone.now()
            begun = {"working_since": now, "step": "", "step_since": now}
            facts = TaskFacts.objects.filter(pk=turn.task_id)
            if not facts.update(look_before_turn=F("last_look"), **begun):
                TaskFacts.objects.create(task_id=turn.task_id, **begun)
            events.publish(TurnStarted(turn.pk))
            events.publish(TaskChanged(turn.task_id))
    return bool(claimed)


def adopt(turn: Turn, worker: Worker | None) -> bool:
    """Take a running turn that has lost its thread, in order to settle it."""
    with db.write():
        running = Turn.objects.filter(pk=turn.pk, state=TurnState.RUNNING)
        return bool(running.filter(Q(worker=None) | Q(worker=worker)).update(worker=worker))
