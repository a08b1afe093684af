"""Keeps a step from being treated as a task that stands alone."""

from chains import access, landing, progress, stack
from chains.models import Step, StepState
from orchestrator.core.errors import Refusal
from tasks import guards, transcript
from tasks.guards import Passage
from tasks.models import Role, Task
from tasks.planning import dependencies


def _step_of(passage: Passage) -> Step | None:
    return Step.objects.filter(task=passage.task).exclude(state=StepState.LANDED).first()


def keep_in_order(passage: Passage) -> None:
    if (step := _step_of(passage)) is None:
        return
    if passage.step is guards.Step.START and not step.has_started:
        raise Refusal("chain_step", f"This is {step} of a chain, which starts it in its turn.")
    if passage.step is guards.Step.MOVE:
        raise Refusal("chain_step", "A step of a chain cannot move to another project.")
    if passage.step in (guards.Step.LAND, guards.Step.PUBLISH) and not landing.is_verified.get():
        if step.chain.steps.unlanded().filter(position__lt=step.position).exists():
            message = "The earlier steps would land with this one. Merge it from its chain's page."
            raise Refusal("chain_step", message)
        stack.require_fixes([step])
        if not passage.rows_only:
            stack.require_sound([step])


def hold_chain(passage: Passage) -> None:
    """A step that leaves its chain, or comes back to it, must not start an agent."""
    if passage.step is guards.Step.DELETE and not dependencies.is_settled(passage.task):
        _hold_dependents(passage.task)
    if (step := _step_of(passage)) is None:
        return
    leaves = passage.step in (guards.Step.DELETE, guards.Step.CANCEL)
    is_due_again = passage.step is guards.Step.REOPEN and not step.has_started
    if (leaves and _holds_up_the_next(step)) or is_due_again or passage.step is guards.Step.RESTORE:
        access.save_chain(step.chain, is_held=True)
    if leaves and step.has_started:
        access.save_chain(step.chain, trouble="", trouble_at=None)


def _holds_up_the_next(step: Step) -> bool:
    if step.has_started:
        return step.state != StepState.FINISHED or bool(step.chain.trouble)
    return progress.of(step.chain).front == step


def _hold_dependents(deleted: Task) -> None:
    waiting = Step.objects.live().filter(state=StepState.PLANNED)
    for step in waiting.filter(task__dependencies__blocker=deleted):
        access.save_chain(step.chain, is_held=True)
        news = f"“{deleted}” was deleted, so this step will not start by itself."
        transcript.add(step.task, Role.NOTICE, news)
