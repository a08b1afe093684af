"""How many lines each step itself changes."""

from contextlib import suppress
from functools import lru_cache

from chains.models import Step, StepState
from orchestrator.core import repository
from orchestrator.core.errors import Refusal
from tasks.models import Task
from tasks.worktrees import bases, changes
from tasks.worktrees.changes import Changes


def refresh(steps: list[Step]) -> None:
    """In memory. A row counts what its step finished with, and a person may commit after that."""
    for step in steps:
        task = step.task
        if step.state == StepState.FINISHED and task.branch:
            with suppress(Refusal):  # the chain's diff says what is wrong
                if tip := repository.branch_tip(task.project.folder, task.branch):
                    step.additions, step.deletions = _committed(task, task.stack_base, tip)


@lru_cache(maxsize=256)
def _committed(task: Task, stack_base: str, tip: str) -> tuple[int, int]:
    if (own := before_syncing(task)) is None:
        start = bases.of(task).fork_point(tip)
        own = Changes(start, tip, tip, changes.between(task.project.folder, start, tip))
    return own.additions, own.deletions


def before_syncing(task: Task) -> Changes | None:
    """A step's own change, if merges of the base lie on top. Their resolutions are no step's."""
    folder, tip = task.project.folder, repository.branch_ref(task.branch)
    if not task.stack_base or not repository.resolve(folder, f"{tip}^2"):
        return None
    while repository.resolve(folder, f"{tip}^2"):
        tip += "^"
    return Changes(task.stack_base, tip, tip, changes.between(folder, task.stack_base, tip))
