"""Recognises the steps of a chain whose work has reached the base by other means."""

from dataclasses import replace

from chains import access as chain_access
from chains import counts, restacking
from chains.models import Chain, Step, StepState
from chains.stack import is_orphaned, tip_of
from landing import recording
from landing.models import Landing
from landing.stacks import Work
from orchestrator.core import commits, repository
from orchestrator.core.errors import Refusal
from worktrees import bases, changes, readiness, remote
from worktrees.staging import SnapshotPurpose


class AlreadyLanded(Refusal):
    """The base had all of the work, and the steps are now recorded as landed."""

    def __init__(self, base_branch: str) -> None:
        message = f"{base_branch} already has these steps, so they now count as landed."
        super().__init__("nothing_to_merge", message)


def leave_out(work: Work) -> Work:
    """Record the bottom steps that the base has, and return the work of the rest."""
    stack = work.stack
    if not _recognise(stack.steps, work.base.target):
        return work
    if not (left := [step for step in stack.steps[0].chain.stack() if step in stack.steps]):
        raise AlreadyLanded(work.base.branch)
    top = left[-1].task
    rest = Work.read(replace(stack, top=top, steps=left), bases.read_base(top.checkout))
    if rest.changes.tree != work.changes.tree:
        raise Refusal("tree_changed", "The files have just changed. Read the diff again.")
    return rest


def require_some_work(work: Work) -> None:
    """Finished steps that change nothing count as landed."""
    if not work.is_empty:
        return
    if not all(step.is_finished for step in work.stack.steps):
        raise readiness.nothing_to_land()
    for step in work.stack.steps:
        _record(step, work.base.target)
    raise AlreadyLanded(work.base.branch)


def rebase_chain(chain: Chain, *, with_help: bool = False, message: str = "") -> None:
    """Move the steps onto the freshest base, without those that it has already."""
    with chain_access.lock_steps(chain) as steps:
        restacking.finish_moves(chain)
        if started := [step for step in steps if step.task.checkout.branch]:
            bottom = started[0].task.checkout
            remote.fetch(chain.project, bottom.base_branch)
            _recognise(started, bases.read_base(bottom).sync_source)
        restacking.restack(chain, onto_base=True, with_help=with_help, message=message)


def resolve_restack(chain: Chain) -> None:
    """Repeat the restack or the rebase that met a conflict, and give that to the step's agent."""
    (rebase_chain if chain.was_rebasing else restacking.restack)(chain, with_help=True)


def _recognise(steps: list[Step], tip: str) -> bool:
    """Record the bottom steps whose work `tip` has by other means. Returns whether any does."""
    bottom = steps[0].task
    folder = bottom.project.folder
    if is_orphaned(steps[0], None) or not (first := bottom.checkout.tip()):
        return False
    start = bottom.checkout.stack_base or repository.merge_base(folder, first, tip)
    if start is None or start == tip != first:  # the base has gained nothing
        return False
    counts.refresh(steps)
    for count in range(len(steps), 0, -1):
        top = steps[count - 1]
        commit = _landed_as(top, start, tip)
        if commit and all(_is_all_in(step, tip_of(top)) for step in steps[:count]):
            for step in steps[:count]:
                _record(step, commit)
            return True
    return False


def _is_all_in(step: Step, commit: str) -> bool:
    """Whether `commit` has each of the step's commits, and the step has no edit besides."""
    folder = step.task.project.folder
    work = changes.current(step.task.checkout, purpose=SnapshotPurpose.READ)
    if not work or work.tree != repository.tree_of(folder, tip_of(step)):
        return False
    return repository.is_ancestor(folder, tip_of(step), commit)


def _landed_as(step: Step, start: str, tip: str) -> str | None:
    folder, head = step.task.project.folder, tip_of(step)
    if step.state != StepState.FINISHED or head == step.task.checkout.stack_base:
        return None
    if repository.is_ancestor(folder, head, tip):
        return tip if step.additions or step.deletions else None
    squashed = commits.internal(folder, f"{head}^{{tree}}", [start], "Squashed")
    if same := bases.same_patch(folder, squashed, tip):
        return same
    replayed = commits.replayed(folder, start, head, tip)
    adds_nothing = replayed == (repository.tree_of(folder, tip), [])
    is_a_change = repository.tree_of(folder, start) != repository.tree_of(folder, head)
    return tip if adds_nothing and is_a_change else None


def _record(step: Step, commit: str) -> None:
    task, head = step.task, tip_of(step)
    landing = Landing(task=task, base_branch=task.checkout.base_branch, head=head, commit=commit)
    landing.tree = repository.tree_of(task.project.folder, head) or ""
    landing.additions, landing.deletions = step.additions, step.deletions
    recording.record_landing(landing)
