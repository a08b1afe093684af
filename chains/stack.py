"""Checks that each step's branch builds on the one before, and reads their combined diff."""

from dataclasses import replace

from chains.models import FixUp, Step
from orchestrator.core import repository
from orchestrator.core.errors import NotFound, Refusal
from tasks import guards
from tasks.guards import Operation
from worktrees import bases, changes, readiness
from worktrees.changes import Changes
from worktrees.staging import SnapshotPurpose


def tip_of(step: Step) -> str:
    if tip := step.task.checkout.tip():
        return tip
    raise Refusal("stack_broken", f"The branch of {step} is gone. Send it a message to repair it.")


def combined(steps: list[Step]) -> Changes:
    """The diff of consecutive steps, from where the first starts to the last one's files."""
    task = steps[-1].task
    base = replace(
        bases.read_base(task.checkout), stacked_on=steps[0].task.checkout.stack_base or None
    )
    if (work := changes.current(task.checkout, base, SnapshotPurpose.READ)) is None:
        raise Refusal("stack_broken", f"Step {steps[-1].position} has no branch now.")
    return work


def require_stacked(steps: list[Step]) -> None:
    """Refuse unless each step builds on the one before. Pass started steps, from the bottom up."""
    if len({step.task.checkout.base_branch for step in steps}) > 1:
        raise Refusal("stack_broken", "These steps do not all have the same base branch.")
    folder = steps[0].task.project.folder
    for below, step in zip([None, *steps], steps, strict=False):
        if is_orphaned(step, below):
            raise Refusal(
                "orphaned_stack",
                f"Step {step.position} holds the work of a step that is no longer in the chain. "
                "Restore that step, or rebase the stack to leave its work out.",
            )
        if below and not repository.is_ancestor(folder, tip_of(below), tip_of(step)):
            message = f"Step {step.position} does not have all of {below}. Restack the chain."
            raise Refusal("stack_broken", message)
        if below and step.task.checkout.stack_base != tip_of(below):
            raise Refusal(
                "stack_broken", f"Step {below.position} has been rewound. Restack the chain."
            )


def is_orphaned(step: Step, below: Step | None) -> bool:
    task = step.task
    if not task.checkout.stack_base:
        return False
    if below:
        has_gap = step.position - below.position > 1
        folder = task.project.folder
        return has_gap and not repository.is_ancestor(
            folder, task.checkout.stack_base, tip_of(below)
        )
    base = bases.read_base(task.checkout)
    landed = filter(None, (base.target, base.upstream, base.squashed))
    return repository.count_commits(base.folder, task.checkout.stack_base, "--not", *landed) > 0


def require_fixes(steps: list[Step]) -> None:
    """Refuse to land these steps if a fix-up for one is unfinished, or is in a step left out."""
    live = steps[0].chain.steps.unlanded()
    for fix in FixUp.objects.filter(about__in=steps, made_in__in=live):
        if fix.made_in not in steps:
            message = f"The fix for {fix.about} is in {fix.made_in}. Merge through that step."
            raise Refusal("fix_left_behind", message)
        if fix.is_open:
            message = f"The fix for {fix.about} is not complete. Continue the chain first."
            raise Refusal("fix_open", message)


def require_no_pull_request(steps: list[Step], advice: str = "Merge or close it first.") -> None:
    for step in steps:
        if guards.objection(step.task, Operation.REWRITE_BRANCH):
            raise Refusal("pushed", f"Step {step.position} has an open pull request. {advice}")


def through(steps: list[Step], task_id: int | None) -> list[Step]:
    ids = [step.pk for step in steps]
    if task_id and task_id not in ids:
        raise NotFound("not_found", f"Task {task_id} is not a step that has yet to land.")
    chosen = steps[: ids.index(task_id) + 1] if task_id else steps
    if not chosen:
        raise readiness.nothing_to_land()
    if waiting := next((step for step in chosen if not step.task.checkout.branch), None):
        raise Refusal("step_not_started", f"Step {waiting.position} has not started.")
    return chosen
