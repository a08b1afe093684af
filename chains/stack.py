"""Whether a chain's branches still stand one on another, and which have landed unseen."""

from dataclasses import replace

from chains import counts
from chains.models import FixUp, Step, StepState
from orchestrator.core import commits, repository
from orchestrator.core.errors import Refusal
from tasks.landing import pull_requests, records
from tasks.models import Landing
from tasks.worktrees import bases, changes
from tasks.worktrees.changes import Changes
from tasks.worktrees.staging import Purpose


def tip_of(step: Step) -> str:
    if tip := repository.branch_tip(step.task.project.folder, step.task.branch):
        return tip
    raise Refusal("stack_broken", f"The branch of {step} is gone. Send it a message to repair it.")


def combined(steps: list[Step]) -> Changes:
    """What the top one holds that the base lacks, or for one step that the one below it lacks."""
    task = steps[-1].task
    base = replace(bases.of(task), stacked_on=steps[0].task.stack_base or None)
    if (work := changes.current(task, base, Purpose.READ)) is None:
        raise Refusal("stack_broken", f"Step {steps[-1].position} has no branch now.")
    return work


def require_shown_base(steps: list[Step], base: str) -> None:
    """The same tree on a base that has been rewound would bring its dropped commits back."""
    if base and base != combined(steps).base:
        raise not_as_shown()


def not_as_shown() -> Refusal:
    return Refusal("tree_changed", "The changes are no longer the ones that were shown.")


def require_sound(steps: list[Step]) -> None:
    """`steps` are the bottom of a stack, and have all started."""
    if len({step.task.base_branch for step in steps}) > 1:
        raise Refusal("stack_broken", "These steps do not all have the same base branch.")
    folder = steps[0].task.project.folder
    for below, step in zip([None, *steps], steps, strict=False):
        if _is_orphaned(step, below):
            raise Refusal(
                "orphaned_stack",
                f"Step {step.position} holds the work of a step that is no longer in the chain. "
                "Restore that step, or rebase the stack to leave its work out.",
            )
        if below and not repository.is_ancestor(folder, tip_of(below), tip_of(step)):
            message = f"Step {step.position} does not have all of {below}. Restack the chain."
            raise Refusal("stack_broken", message)
        if below and step.task.stack_base != tip_of(below):
            raise Refusal(
                "stack_broken", f"Step {below.position} has been rewound. Restack the chain."
            )


def _is_orphaned(step: Step, below: Step | None) -> bool:
    task = step.task
    if not task.stack_base:
        return False
    if below:
        has_gap = step.position - below.position > 1
        folder = task.project.folder
        return has_gap and not repository.is_ancestor(folder, task.stack_base, tip_of(below))
    base = bases.of(task)
    landed = filter(None, (base.target, base.upstream, base.squashed))
    return repository.count_commits(base.folder, task.stack_base, "--not", *landed) > 0


def require_fixes(steps: list[Step]) -> None:
    """Landing these must leave no fix of theirs behind."""
    live = steps[0].chain.steps.unlanded()
    for fix in FixUp.objects.filter(about__in=steps, made_in__in=live):
        if fix.made_in not in steps:
            message = f"The fix for {fix.about} is in {fix.made_in}. Merge through that step."
            raise Refusal("fix_left_behind", message)
        if fix.is_open:
            message = f"The fix for {fix.about} is not complete. Continue the chain first."
            raise Refusal("fix_open", message)


def require_no_pull_request(steps: list[Step], advice: str = "Merge or close it first.") -> None:
    if step := next((each for each in steps if pull_requests.open_one(each.task)), None):
        raise Refusal("pushed", f"Step {step.position} has an open pull request. {advice}")


def recognise_landed(steps: list[Step], tip: str) -> bool:
    """Record the bottom steps whose work `tip` has by other means. Returns whether any does."""
    bottom = steps[0].task
    folder = bottom.project.folder
    if _is_orphaned(steps[0], None) or not (first := repository.branch_tip(folder, bottom.branch)):
        return False
    start = bottom.stack_base or repository.merge_base(folder, first, tip)
    if start is None or start == tip != first:  # the base has gained nothing
        return False
    counts.refresh(steps)
    for count in range(len(steps), 0, -1):
        top = steps[count - 1]
        commit = _landed_as(top, start, tip)
        if commit and all(_is_all_in(step, tip_of(top)) for step in steps[:count]):
            for step in steps[:count]:
                record_as_landed(step, commit)
            return True
    return False


def _is_all_in(step: Step, commit: str) -> bool:
    """Whether `commit` has each of the step's commits, and the step has no edit besides."""
    folder, work = step.task.project.folder, changes.current(step.task, purpose=Purpose.READ)
    if not work or work.tree != repository.tree_of(folder, tip_of(step)):
        return False
    return repository.is_ancestor(folder, tip_of(step), commit)


def _landed_as(step: Step, start: str, tip: str) -> str | None:
    folder, head = step.task.project.folder, tip_of(step)
    if step.state != StepState.FINISHED or head == step.task.stack_base:
        return None
    if repository.is_ancestor(folder, head, tip):
        return tip if step.additions or step.deletions else None
    squashed = commits.bookkeeping(folder, f"{head}^{{tree}}", [start], "Squashed")
    if same := bases.same_patch(folder, squashed, tip):
        return same
    adds_nothing = commits.replayed(folder, start, head, tip) == (
        repository.tree_of(folder, tip),
        [],
    )
    is_a_change = repository.tree_of(folder, start) != repository.tree_of(folder, head)
    return tip if adds_nothing and is_a_change else None


def record_as_landed(step: Step, commit: str) -> None:
    task, head = step.task, tip_of(step)
    landing = Landing(task=task, base_branch=task.base_branch, head=head, commit=commit)
    landing.tree = repository.tree_of(task.project.folder, head) or ""
    landing.additions, landing.deletions = step.additions, step.deletions
    records.record(landing)
