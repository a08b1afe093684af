"""Decides at a turn's end whether its step is complete, and then moves the chain on."""

from collections.abc import Callable, Iterator
from functools import partial

from django.utils import timezone

from chains import progress, restacking
from chains.models import Chain, Pause, Step, StepState
from chains.stack import tip_of
from checks import actions as checks
from checks.models import RunState
from orchestrator.core import db
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from reviews.models import Request
from tasks import dependencies, guards, idle, statuses
from tasks.actions import mark_seen
from tasks.models import AgentEdit, CardState, EditState, Status, Task, Turn, TurnState
from tasks.turns import actions as turns
from tasks.turns import lifecycle
from worktrees import bases, changes, committing, readiness, repair
from worktrees.committing import CommitMessage
from worktrees.models import Checkout

_BASE_FAILS = (
    "What it builds on fails too, so its agent was not asked to fix it. "
    "Once the base is fixed, rebase the stack and check again."
)


def judge_turn(turn: Turn) -> None:
    if step := Step.objects.unlanded().filter(task=turn.task_id).first():
        step.by_hand = False
        if step.chain.error:  # the turn may have mended the cause
            step.chain.update(error="")
        # The chain reports its steps' needs itself, so the task is marked as seen. A step goes to
        # In review only once it is complete, or when the person moves it there.
        statuses.set_status(turn.task, Status.IN_PROGRESS)
        mark_seen(turn.task)
        _store_verdict(step, pause_reason(step, turn))


def pause_reason(step: Step, turn: Turn) -> Pause | None:
    """Why the step must pause after `turn`, which has just ended. None if it is complete."""
    task = Task.objects.get(pk=step.pk)
    if task.turns.filter(pk__gt=turn.pk).exists():
        return Pause.NEWER_TURN
    if not step.by_hand and (reason := _left_undone(step, task, turn)):
        return reason
    return Pause.REVIEW if Request.objects.filter(task=task).unsatisfied().exists() else None


def _left_undone(step: Step, task: Task, turn: Turn) -> Pause | None:
    unanswered = task.cards.filter(message__turn=turn).exclude(state=CardState.ANSWERED)
    if turn.state != TurnState.OK:
        return Pause(turn.state)
    if unanswered.exists() or task.cards.filter(state=CardState.OPEN).exists():
        return Pause.QUESTION
    if (
        task.generation != turn.generation
        or task.queue.filter(text=lifecycle.CLEAR_COMMAND).exists()
    ):
        return Pause.CLEARED
    if task.queue.exists() or task.messages.needing_a_turn().exists():
        return Pause.QUEUED
    return None if step.completed_in_id == turn.pk else Pause.NOT_COMPLETED


def _store_verdict(step: Step, pause: Pause | None, detail: str = "") -> None:
    state = StepState.WORKING if pause else StepState.FINISHING
    with db.write(durable=True):
        step.update(state=state, pause=pause or "", pause_detail=detail, by_hand=step.by_hand)
        if pause:
            statuses.set_status(step.task, Status.IN_PROGRESS, only_from=[Status.IN_REVIEW])


def take_as_complete(step: Step) -> None:
    """Mark the step complete on the person's behalf, as if its agent had called complete_step."""
    with db.write(durable=True):
        idle.require_idle(step.task)
        if (turn := step.task.turns.last()) is None or not step.task.checkout.branch:
            raise Refusal("not_started", f"Step {step.position} has no work yet. Retry its turn.")
        step.update(completed_in=turn, by_hand=True)
        step.task.update(resume_at=None, seen_at=timezone.now())
        _store_verdict(step, pause_reason(step, turn))


def continue_chain(chain: Chain, message: str = "") -> None:
    """Release a chain that is held or has met an error, and mark its paused step complete."""
    with db.write(durable=True):
        paused = next((step for step in chain.stack() if step.is_paused), None)
        if not (paused or chain.is_held or chain.error):
            raise Refusal("not_paused", "This chain is not paused.")
        chain.update(is_held=False, error="")
        if paused:
            paused.update(commit_message=message or paused.commit_message)
            take_as_complete(paused)
    if paused and paused.pause == Pause.REVIEW:
        raise Refusal("review_required", f"{Pause.REVIEW.label} Accept or waive it first.")


class AdvanceChain(Job):
    """Makes a chain's next move: commits a step, judges its check, restacks, or starts the next.

    Delivery: the verdict on a step is stored with its turn's end. Each move is read from the rows
    and can be made again, so a crash at any point advances the chain exactly once.
    """

    transient_refusals = ("busy", "turn_running")  # something else has a step's worktree for now

    def due(self) -> Iterator[int]:
        chains = progress.of_open_chains()
        return (each.chain.pk for each in chains if _next_move(each.chain, each.stack))

    def claim(self, row_id: int) -> bool:
        return True  # `run` reads the rows again

    def run(self, row_id: int, run: Run) -> None:
        chain = Chain.objects.get(pk=row_id)
        if move := _next_move(chain, chain.stack()):
            move()

    def record_failure(self, row_id: int, refusal: Refusal) -> None:
        for chain in Chain.objects.filter(pk=row_id):
            # A move that recorded its own failure is no longer due.
            if _next_move(chain, chain.stack()):
                chain.update(error=refusal.message)


def _next_move(chain: Chain, stack: list[Step]) -> Callable[[], None] | None:
    if chain.error:
        return None
    if chain.moves:
        return partial(restacking.finish_moves, chain)
    for step in stack:
        if step.state == StepState.FINISHING and not step.is_running:
            return partial(_finish, step)
        if step.state == StepState.CHECKING and not step.is_running and _has_its_result(step):
            return partial(_judge_check, step)
        if (
            step.state == StepState.WORKING
            and step.is_in_review_or_done
            and _was_moved_by_hand(step)
        ):
            return partial(take_as_complete, step)
        if _is_reopened(step):
            return partial(_reopen, step)
        if step.is_paused and step.pause == Pause.REVIEW and not _is_held_by_review(step):
            return partial(_judge_again, step)
    if chain.needs_restack:
        is_idle = not any(step.is_running for step in stack)
        return partial(restacking.after_a_fix, chain) if is_idle else None
    due = _due_to_start(chain, stack)
    return partial(_start, chain, due) if due else None


def _due_to_start(chain: Chain, stack: list[Step]) -> Step | None:
    waiting = next((step for step in stack if not step.is_finished), None)
    if not waiting or waiting.has_started or chain.is_held or chain.trouble or chain.needs_restack:
        return None
    return None if waiting.is_blocked else waiting


def _was_moved_by_hand(step: Step) -> bool:
    """Whether the task's status changed after the last verdict, with the person's consent."""
    if not step.task.checkout.branch or step.task.active_at <= step.changed_at:
        return False
    moved_it = AgentEdit.of_field("status", to=step.task.status)
    unkept = step.task.agent_edits.filter(moved_it, state=EditState.NEW)
    return not unkept.filter(message__created_at__gt=step.changed_at).exists()


def _is_reopened(step: Step) -> bool:
    return (
        step.state == StepState.FINISHED and not step.is_running and not step.is_in_review_or_done
    )


def _reopen(step: Step) -> None:
    with db.write(durable=True):
        if _is_reopened(Step.objects.with_tasks().get(pk=step.pk)):
            _store_verdict(step, Pause.REOPENED)


def _is_held_by_review(step: Step) -> bool:
    return Request.objects.filter(task=step.pk).unsatisfied().exists()


def _judge_again(step: Step) -> None:
    with db.write(durable=True):
        step.refresh_from_db()
        if step.pause == Pause.REVIEW and step.completed_in:
            _store_verdict(step, pause_reason(step, step.completed_in))


def _finish(step: Step) -> None:
    task = step.task
    with idle.between_turns(task):
        step.refresh_from_db(fields=["state", "completed_in", "by_hand", "commit_message"])
        if step.state != StepState.FINISHING or not step.completed_in:
            return
        try:
            counts = _commit(step)
            is_gated = task.project.check_command
            run = checks.request(task, tip_of(step)) if is_gated else None
        except Refusal as refusal:
            _store_verdict(step, Pause.NOT_COMMITTED, refusal.message)
            return
        guards.reconcile(task)
        with db.write(durable=True):
            if pause := pause_reason(step, step.completed_in):
                _store_verdict(step, pause)
                return
            if run and not run.has_passed:
                step.update(state=StepState.CHECKING, check_run=run, base_run=None, **counts)
                return
            step.update(state=StepState.FINISHED, check_run=run, check_failures=0, **counts)
            step.fix_ups.update(is_open=False)
            statuses.set_status(task, Status.IN_REVIEW, only_from=[Status.IN_PROGRESS])
            above = step.chain.steps.unlanded().filter(position__gt=step.position)
            if above.exclude(task__checkout__branch=""):
                step.chain.update(needs_restack=True)


def _has_its_result(step: Step) -> bool:
    return not any(run and run.is_live for run in (step.check_run, step.base_run))


def _judge_check(step: Step) -> None:
    judged, base_run = step.check_run, None
    if judged and judged.blames_the_code and (work := changes.current(step.task.checkout)):
        base_run = checks.of_base(judged, step.task, work.base, step.base_run_id)
    with db.write(durable=True):
        step = Step.objects.with_tasks().get(pk=step.pk)
        if step.state != StepState.CHECKING or step.is_running or step.check_run != judged:
            return
        step.update(base_run=base_run)
        if not _has_its_result(step):
            return
        if (run := step.check_run) is None or run.has_passed:
            # The step goes back to FINISHING, which checks again if its files have changed.
            _store_verdict(step, None)
        elif base_run and base_run.state == RunState.FAILED:
            _store_verdict(step, Pause.CHECK, _BASE_FAILS)
        else:
            _store_verdict(step, Pause.CHECK, run.ending)
            instruction = "Fix the cause, and call complete_step again."
            may_try = not base_run or base_run.has_passed
            if may_try and checks.send_back(run, step.task, step.check_failures, instruction):
                step.update(check_failures=step.check_failures + 1)


def _commit(step: Step) -> dict[str, int]:
    task = step.task
    repair.ensure(task.checkout)
    base = bases.read_base(task.checkout)
    if work := changes.current(task.checkout, base):
        readiness.require_fit(task.checkout, base, work)
    committing.commit_all(task.checkout, CommitMessage(step.commit_message, step.default_message()))
    if step.commit_message:
        committing.remember(task.checkout, step.commit_message)
        step.update(commit_message="")
    work = changes.current(task.checkout)
    return {"additions": work.additions, "deletions": work.deletions} if work else {}


def _start(chain: Chain, step: Step) -> None:
    dependencies.reconcile_blockers(step.task)
    below = [each for each in chain.stack() if each.position < step.position]
    tip = below[-1].task.checkout.tip() if below else ""
    if tip is None:
        return _store_verdict(below[-1], Pause.NOT_COMMITTED, "Its branch is gone.")
    with db.write(durable=True):
        chain.refresh_from_db()
        if _due_to_start(chain, chain.stack()) != step:
            return None  # the person has changed the chain meanwhile
        step.update(state=StepState.WORKING)
        lower = below[-1].task.checkout if below else Checkout()
        step.task.checkout.update(
            stack_base=tip,
            inherited_head=lower.inherited_head,
            inherited_commit=lower.inherited_commit,
        )
        turns.add_opening(step.task)
        lifecycle.begin(step.task)
    return None
