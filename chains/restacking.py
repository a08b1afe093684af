"""Moves steps onto a new commit below them: all of them, or none.

The new commits are made off to the side. Only then are the moves stored and applied. Each move
is idempotent, so the worker can finish a restack that a crash cut short.
"""

from dataclasses import asdict, dataclass, field

from django.utils import timezone

from chains import access, stack
from chains.models import Chain, Step
from orchestrator.core import commits, db, git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from tasks import guards, transcript
from tasks.guards import Operation
from tasks.models import Task
from tasks.turns.actions import send_message
from worktrees import bases, changes, checkpoints, committing, prepared_files, readiness, repair
from worktrees import conflicts as task_conflicts
from worktrees import moves as worktree_moves
from worktrees.committing import CommitMessage

_CONFLICT_CODES = ("restack_conflict", "merge_commit")


@dataclass(frozen=True)
class Move:
    task: int
    old: str
    new: str
    stack_base: str
    is_rebased: bool  # whether this restack is a rebase onto the base's tip
    tree: str = ""  # after a conflict: the step's work, to be left uncommitted for its agent
    conflicts: list[str] = field(default_factory=list)


def restack(
    chain: Chain, *, onto_base: bool = False, with_help: bool = False, message: str = ""
) -> None:
    """`with_help` moves what it can, and gives the first step that conflicts to its agent.

    `message` is for a step's uncommitted edits, if the repository refuses the step's title.
    """
    with access.lock_steps(chain) as steps:
        _apply_moves(chain)
        for step in steps:
            committing.remember(step.task.checkout, message)
        try:
            moves = _plan(
                chain, [step for step in steps if step.task.checkout.branch], onto_base, with_help
            )
        except Refusal as refusal:
            if refusal.code in _CONFLICT_CODES:
                _note_trouble(chain, refusal.message, onto_base)
            raise
        settled = {"needs_restack": False, "trouble": "", "trouble_at": None, "error": ""}
        chain.update(moves=[asdict(move) for move in moves], **settled)
        _apply_moves(chain)


def after_a_fix(chain: Chain) -> None:
    try:
        restack(chain, onto_base=False)
    except Refusal as refusal:
        if refusal.retryable:
            raise
        _note_trouble(chain, refusal.message, onto_base=False)


def _note_trouble(chain: Chain, message: str, onto_base: bool) -> None:
    trouble = {"trouble": message, "trouble_at": timezone.now(), "was_rebasing": onto_base}
    chain.update(needs_restack=False, **trouble)


def finish_moves(chain: Chain) -> None:
    with access.lock_steps(chain):
        _apply_moves(chain)


def _plan(chain: Chain, steps: list[Step], onto_base: bool, with_help: bool) -> list[Move]:
    onto = bases.read_base(steps[0].task.checkout).sync_source if steps and onto_base else ""
    moves = []
    for step in steps:
        try:
            repair.ensure(step.task.checkout)
            if onto and (move := _move(step, onto, steps[0], onto_base, with_help)):
                moves.append(move)
                if move.tree:
                    break
        except Refusal as refusal:
            raise access.refusal_for_step(step, refusal) from refusal
        onto = moves[-1].new if moves and moves[-1].task == step.pk else stack.tip_of(step)
    return moves


def _move(step: Step, onto: str, bottom: Step, onto_base: bool, with_help: bool) -> Move | None:
    task, folder = step.task, step.task.checkout.folder
    stack_base = "" if step == bottom else onto
    base, head = bases.read_base(task.checkout), stack.tip_of(step)
    below = task.checkout.stack_base
    holds_only_that = not below or repository.is_ancestor(folder, below, onto)
    if holds_only_that and repository.is_ancestor(folder, onto, head):
        is_known = task.checkout.stack_base == stack_base
        return None if is_known else Move(task.pk, head, head, stack_base, onto_base)
    readiness.require_own_branch(task.checkout)
    readiness.require_no_operation(task.checkout)
    guards.check(task, Operation.REWRITE_BRANCH)
    if work := changes.current(task.checkout, base):
        readiness.require_fit(task.checkout, base, work)
    committing.commit_all(task.checkout, CommitMessage("", task.title))
    head = stack.tip_of(step)
    own = git.run(
        folder, "rev-list", "--reverse", "--parents", head, "--not", *base.tips, "--"
    ).text
    tree, conflicts = "", list[str]()
    try:
        new = _cherry_pick(task, [line.split() for line in own.splitlines()], onto)
    except Refusal as refusal:
        if not with_help or refusal.code not in _CONFLICT_CODES:
            raise
        new, (tree, conflicts) = onto, commits.replayed(folder, base.fork_point(head), head, onto)
    worktree_moves.require_no_overwrite(task.checkout, head, tree or new)
    return Move(task.pk, head, new, stack_base, onto_base, tree, conflicts)


def _cherry_pick(task: Task, own: list[list[str]], onto: str) -> str:
    """Copy `own` (commits, with their parents) and return the new tip. Empty ones are dropped."""
    if any(len(commit) != 2 for commit in own):
        message = "It has a merge commit, whose resolutions a rebase would drop. Nothing was moved."
        raise Refusal("merge_commit", message)
    folder = task.checkout.folder
    for commit, parent in own:
        # Leave out setup's output, which the agent may have committed, so that it cannot conflict
        # with the new base.
        before, after = (
            prepared_files.tree_without_setup(task.checkout, own[0][1], each)
            for each in (parent, commit)
        )
        tree, conflicts = commits.replayed(folder, before, after, onto)
        if conflicts:
            message = f"It conflicts in {listing(conflicts)}. Nothing was moved."
            raise Refusal("restack_conflict", message)
        if tree != repository.tree_of(folder, onto):
            onto = commits.copy(folder, commit, tree, onto)
    return onto


def _apply_moves(chain: Chain) -> None:
    while chain.moves:
        move = Move(**chain.moves[0])
        try:
            if task := Task.objects.filter(pk=move.task).first():
                _move_files(task, move)
        except Refusal as refusal:
            chain.update(moves=[])
            _note_trouble(chain, f"“{task}” could not be moved. {refusal.message}", move.is_rebased)
            raise
        with db.write(durable=True):
            chain.update(moves=chain.moves[1:])
            if task:
                _record(task, move)


def _move_files(task: Task, move: Move) -> None:
    head = repository.resolve(task.checkout.folder, "HEAD")
    if head == move.new:
        return
    if head != move.old:
        raise Refusal("stack_broken", "Its branch moved during the restack.")
    task.checkout.advance_epoch()
    checkpoints.take(task.checkout, "Before a restack")
    trees.refresh(task.checkout.folder)
    worktree_moves.replace_files(task.checkout, move.old, move.tree or move.new)
    reason = "orchestrator: restack"
    git.run(task.checkout.folder, "update-ref", "-m", reason, "HEAD", move.new, move.old)
    if move.tree:
        task_conflicts.record_restack_conflicts(
            task.checkout, move.tree, move.old, move.new, move.conflicts
        )


def _record(task: Task, move: Move) -> None:
    inherited = {"inherited_head": "", "inherited_commit": ""} if move.is_rebased else {}
    task.checkout.update(stack_base=move.stack_base, **inherited)
    if move.tree:
        files = listing(move.conflicts, 100) or "no file"
        send_message(
            task,
            "The work below this step has changed, and your step's changes have been put on top of "
            f"it, uncommitted. They conflict in: {files}. Resolve them so that both sides' intent "
            "is kept, remove every conflict marker, run the tests, and call complete_step. A "
            "conflict with no markers shows in `git status`: settle it with `git add` or `git rm`.",
        )
    elif move.new != move.old:
        news = "This step was moved onto newer work, so its files and commits have changed."
        transcript.notice(task, news, for_agent=True)
