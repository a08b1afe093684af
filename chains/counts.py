"""How many lines each step itself changes."""

from contextlib import suppress
from functools import lru_cache
from itertools import takewhile

from chains.models import Step, StepState
from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from tasks.models import Task
from worktrees import bases, changes
from worktrees.changes import Changes


def refresh(steps: list[Step]) -> None:
    """Recount finished steps in memory only: the person may have committed since the last save."""
    for step in steps:
        task = step.task
        if step.state == StepState.FINISHED and task.checkout.branch:
            with suppress(Refusal):  # the chain's diff says what is wrong
                if tip := task.checkout.tip():
                    now = _committed(task, task.checkout.stack_base, tip)
                    step.additions, step.deletions = now or (step.additions, step.deletions)


@lru_cache(maxsize=256)
def _committed(task: Task, stack_base: str, tip: str) -> tuple[int, int] | None:
    """Lines added and removed. None for a bottom step already in the base: its start is unknown."""
    if (own := before_syncing(task)) is None:
        fork_point = bases.read_base(task.checkout).fork_point(tip)
        start = stack_base if fork_point == tip else fork_point
        if not start:
            return None
        own = Changes(start, tip, tip, changes.between(task.project.folder, start, tip))
    return own.additions, own.deletions


def before_syncing(task: Task) -> Changes | None:
    """The step's change without the sync merges at its branch's tip. None if there are none.

    Conflict resolutions in those merges are not counted as any step's work.
    """
    if not task.checkout.stack_base:
        return None
    folder, start = task.project.folder, task.checkout.stack_base
    own = f"{start}..{repository.branch_ref(task.checkout.branch)}"
    listed = git.run(folder, "rev-list", "--first-parent", "--parents", own, "--").text
    merges = list(takewhile(lambda ids: len(ids) > 2, map(str.split, listed.splitlines())))
    if not merges:
        return None
    tip = merges[-1][1]
    return Changes(start, tip, tip, changes.between(folder, start, tip))
