"""What one request lands: a stack of tasks. A task that stands alone is a stack of one."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from chains import access as chain_access
from chains import stack as chain_stack
from chains.models import Chain, Step, StepState
from orchestrator.core.errors import Refusal
from tasks import idle
from tasks.models import Task
from worktrees import changes, readiness
from worktrees.bases import Base
from worktrees.changes import Changes


@dataclass(frozen=True)
class Stack:
    """The top task's branch holds the work of all, so it alone is merged or pushed."""

    top: Task
    steps: list[Step]  # from the bottom up, and empty for a task that is in no chain
    chain: Chain | None  # unless the request is for one task, which then is its chain's bottom step

    @property
    def tasks(self) -> list[Task]:
        return [step.task for step in self.steps] or [self.top]

    @property
    def chain_message(self) -> str:
        """The default commit message for a chain's steps, or nothing."""
        titles = (f"- {task.title}" for task in self.tasks)
        return "\n".join([self.chain.title, "", *titles]) if self.chain else ""


@dataclass(frozen=True)
class Work:
    """A stack's files as they are now."""

    stack: Stack
    base: Base  # the top task's
    changes: Changes  # the top task's own
    start: str  # where the diff of the whole stack starts

    @classmethod
    def read(cls, stack: Stack, base: Base) -> "Work":
        checkout = stack.top.checkout
        if (own := changes.current(checkout, base)) is None:
            raise readiness.nothing_to_land()
        if not stack.tasks[1:]:
            return cls(stack, base, own, own.base)
        below_all = replace(base, stacked_on=stack.tasks[0].checkout.stack_base or None)
        return cls(stack, base, own, below_all.start_of(own.head, checkout.folder))

    @property
    def is_empty(self) -> bool:
        return not readiness.has_work(self.stack.top.checkout, self.base, self.changes)


@contextmanager
def locked(subject: Task | Chain, through: int | None = None) -> Iterator[Stack]:
    """With no turn live in it. A chain's stack ends at the step whose task is `through`."""
    if isinstance(subject, Chain):
        with chain_access.lock_steps(subject) as unlanded:
            steps = chain_stack.through(unlanded, through)
            yield Stack(steps[-1].task, steps, subject)
    else:
        with idle.between_turns(subject):
            step = bottom_step(subject)
            yield Stack(subject, [step] if step else [], None)


def bottom_step(task: Task) -> Step | None:
    """The task as a step, if it is one. Refuses a step that has others below it."""
    if step := Step.objects.filter(task=task).exclude(state=StepState.LANDED).first():
        if step.chain.steps.unlanded().filter(position__lt=step.position).exists():
            message = "The earlier steps would land with this one. Land it from its chain's page."
            raise Refusal("chain_step", message)
        step.task = task
    return step
