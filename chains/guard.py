"""Keeps a step from being treated as a task that stands alone."""

from chains import progress
from chains.models import Step, StepState
from orchestrator.core.errors import Refusal
from tasks import dependencies, transcript
from tasks.guards import Attempt, Operation
from tasks.models import Task


def _step_of(attempt: Attempt) -> Step | None:
    return Step.objects.filter(task=attempt.task).exclude(state=StepState.LANDED).first()


def keep_in_order(attempt: Attempt) -> None:
    if (step := _step_of(attempt)) is None:
        return
    if attempt.operation is Operation.START and not step.has_started:
        raise Refusal("chain_step", f"This is {step} of a chain, which starts it in its turn.")
    if attempt.operation is Operation.MOVE:
        raise Refusal("chain_step", "A step of a chain cannot move to another project.")


def hold_chain(attempt: Attempt) -> None:
    """Hold the chain if removing or restoring a step, or its blocker, would start an agent."""
    if attempt.operation is Operation.DELETE and not dependencies.is_settled(attempt.task):
        _hold_dependents(attempt.task)
    if (step := _step_of(attempt)) is None:
        return
    leaves = attempt.operation in (Operation.DELETE, Operation.CANCEL)
    is_due_again = attempt.operation is Operation.REOPEN and not step.has_started
    is_due_again |= attempt.operation is Operation.RESTORE
    if is_due_again or (leaves and _holds_up_the_next(step)):
        step.chain.update(is_held=True)
    if leaves and step.has_started:
        step.chain.update(trouble="", trouble_at=None)


def _holds_up_the_next(step: Step) -> bool:
    if step.has_started:
        return step.state != StepState.FINISHED or bool(step.chain.trouble)
    return progress.read_progress(step.chain).front == step


def _hold_dependents(deleted: Task) -> None:
    waiting = Step.objects.live().filter(state=StepState.PLANNED)
    for step in waiting.filter(task__dependencies__blocker=deleted):
        step.chain.update(is_held=True)
        news = f"“{deleted}” was deleted, so this step will not start by itself."
        transcript.notice(step.task, news)
