"""Saves a task's files, untracked ones included, without touching its index or its branch."""

from orchestrator.core import commits, db, repository
from orchestrator.core.errors import Refusal
from tasks.models import Checkpoint, Task
from tasks.worktrees import snapshots
from tasks.worktrees.snapshots import Snapshot

MOST_FILE_BYTES = 20 * 2**20
MOST_PER_TASK = 200


def take(task: Task, reason: str) -> Checkpoint:
    with snapshots.taken(task, MOST_FILE_BYTES) as snapshot:
        return store(task, snapshot, reason)


def store(task: Task, snapshot: Snapshot, reason: str) -> Checkpoint:
    """The last one serves again if nothing has changed since."""
    if not (head := repository.resolve(task.folder, "HEAD")):
        raise Refusal("no_head", "The task's worktree is on a branch with no commit.")
    last = task.checkpoints.last()
    if last and (last.tree, last.head) == (snapshot.tree, head):
        return last
    commit = commits.bookkeeping(task.folder, snapshot.tree, [head], reason)
    snapshots.keep(task, f"checkpoints/{commit}", commit)
    with db.write():
        checkpoint = task.checkpoints.create(
            reason=reason, commit=commit, tree=snapshot.tree, head=head, left_out=snapshot.too_large
        )
    _drop_oldest(task)
    return checkpoint


def _drop_oldest(task: Task) -> None:
    for old in task.checkpoints.order_by("-pk")[MOST_PER_TASK:]:
        with db.write():
            old.delete()
        if not task.checkpoints.filter(commit=old.commit).exists():
            snapshots.drop(task, f"checkpoints/{old.commit}")
