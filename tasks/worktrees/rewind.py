"""Puts a task's files back as a checkpoint has them."""

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.lookup import find
from tasks import transcript
from tasks.landing import checks
from tasks.models import Checkpoint, Role, Task
from tasks.turns import lifecycle
from tasks.worktrees import access, bases, changes, checkpoints, repair, snapshots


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
        checks.require_no_operation(task)
        with snapshots.taken(task, checkpoints.MOST_FILE_BYTES) as now:
            changes.require_room(task.folder, now.tree, checkpoint.tree)
            undo = checkpoints.store(task, now, "Before a rewind")
            news = f"The files were put back {when}."
            # Written first, so that a rewind which is cut short can be undone too.
            transcript.add(task, Role.NOTICE, news, undo=undo, for_agent=True)
            arguments = ("-m", "-u", now.tree, checkpoint.tree)
            git.run(task.folder, "read-tree", *arguments, env=now.index, timeout=git.SLOW_SECONDS)
        # Old files on a branch that has been synced since would read as undoing the base's work.
        moves = _base_commits_lacking(task, checkpoint.head) != _base_commits_lacking(
            task, undo.head
        )
        git.run(
            task.folder, "reset", "--quiet", "--mixed", checkpoint.head if moves else "HEAD", "--"
        )


def _base_commits_lacking(task: Task, head: str) -> list[int]:
    base = bases.of(task)
    tips = filter(None, (base.local, base.upstream))
    return [
        repository.count_commits(task.folder, "--first-parent", tip, f"^{head}") for tip in tips
    ]
