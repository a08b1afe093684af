"""Puts a task's files back as a checkpoint has them."""

import os

from orchestrator.core import git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.lookup import find
from orchestrator.core.text import listing
from tasks import transcript
from tasks.landing import checks, radar
from tasks.models import Checkpoint, Role, Task
from tasks.turns import lifecycle
from tasks.worktrees import access, bases, checkpoints, moves, repair, snapshots
from tasks.worktrees.staging import Purpose, Snapshot


def rewind_task(
    task: Task,
    *,
    turn_id: int | None = None,
    before: bool = False,
    checkpoint_id: int | None = None,
) -> None:
    """To the end of a turn, to just `before` it, or to a notice's checkpoint for undoing."""
    if checkpoint_id:
        _rewind(find(task.checkpoints.all(), checkpoint_id), "as they were before")
        return
    turn = find(task.turns.all(), turn_id or 0)
    lifecycle.require_idle(task)
    if not (checkpoint := turn.before if before else turn.after):
        raise Refusal("no_checkpoint", "There is no checkpoint of this turn's files.")
    _rewind(
        checkpoint, f"as they were {'before' if before else 'at the end of'} turn {turn.number}"
    )


def _rewind(checkpoint: Checkpoint, when: str) -> None:
    """What is there is saved first, so that this can be undone. Ignored files stay."""
    task = checkpoint.task
    with access.between_turns(task):
        repair.ensure(task)
        checks.require_own_branch(task)
        checks.require_no_operation(task, but="merge")
        incoming = snapshots.incoming(task, checkpoint.commit)
        tree, head = _destination(checkpoint, incoming)
        with snapshots.taken(task, Purpose.CHECKPOINT) as now:
            moves.require_room(task, now.tree, tree)
            access.advance_epoch(task)
            undo = checkpoints.store(task, now, "Before a rewind")
            news = f"The files were put back {when}."
            # Written first, so that a rewind which is cut short can be undone too.
            transcript.add(task, Role.NOTICE, news, undo=undo, for_agent=True)
            moves.replace_files(task, now.tree, tree, now.index)
            _bring_back_ignored(task, now, tree)
        git.run(task.folder, "reset", "--quiet", "--mixed", head, "--")
        if head != "HEAD":
            snapshots.resume_merge(task, incoming)
        checkpoints.take(task, "After a rewind")  # the radar goes by the last one
        radar.request(task.project_id)


def _destination(checkpoint: Checkpoint, incoming: list[str]) -> tuple[str, str]:
    """The files to have, and where the branch is to stand."""
    task = checkpoint.task
    if _is_restacked_since(checkpoint):
        raise Refusal("restacked", "This step has been moved onto other commits since that turn.")
    lacked = _base_commits_lacking(task, checkpoint.head, *incoming)
    if lacked == _base_commits_lacking(task, "HEAD"):
        return checkpoint.tree, "HEAD"
    # Old files on a branch that has been synced since would read as undoing the base's work.
    pushed = task.pull_requests.last()
    if not pushed or repository.is_ancestor(task.folder, pushed.head, checkpoint.head):
        return checkpoint.tree, checkpoint.head
    # A pushed branch cannot go back, so the old files take the base's work on instead.
    synced = repository.merge_base(task.folder, bases.of(task).target, "HEAD") or "HEAD"
    tree, conflicts = repository.merged_tree(task.folder, checkpoint.commit, synced)
    if conflicts:
        message = (
            f"The pushed branch has been synced since, and {listing(conflicts)} would conflict."
        )
        raise Refusal("merge_conflict", message)
    return tree, "HEAD"


def _is_restacked_since(checkpoint: Checkpoint) -> bool:
    """Whether its files would lack work that is below the task now, or have some that is not."""
    task = checkpoint.task
    now, then = task.stack_base, checkpoint.stack_base
    if now and not repository.is_ancestor(task.folder, now, checkpoint.head):
        return True
    return then not in ("", now) and not repository.is_ancestor(task.folder, then, "HEAD")


def _bring_back_ignored(task: Task, before: Snapshot, tree: str) -> None:
    """A checkpoint lacks a file that was ignored then, which does not mean that it was absent."""
    changed = trees.differences(task.folder, before.tree, tree)
    gone = {
        path: each.old
        for path, each in changed.items()
        if each.old.is_blob and not each.new and not os.path.lexists(task.folder / path)
    }
    options = ("--no-index", "-z", "--stdin")
    ignored = git.run(
        task.folder, "check-ignore", *options, stdin=git.nul_separated(gone), accept=git.ANY_STATUS
    ).paths
    kept = {*ignored, *(task.copied_files.keys() & gone)}
    trees.write_files(task.folder, {path: gone[path] for path in kept})


def _base_commits_lacking(task: Task, *heads: str) -> list[int]:
    base = bases.of(task)
    tips = filter(None, (base.local, base.upstream))
    return [
        repository.count_commits(task.folder, "--first-parent", tip, "--not", *heads)
        for tip in tips
    ]
