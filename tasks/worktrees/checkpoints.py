"""Saves a task's files, untracked ones included, without touching its index or its branch."""

from orchestrator.core import commits, db, repository
from orchestrator.core.text import storable
from tasks.models import Checkpoint, Task
from tasks.worktrees import snapshots
from tasks.worktrees.staging import Purpose, Snapshot

MOST_PER_TASK = 200


def take(task: Task, reason: str) -> Checkpoint:
    with snapshots.taken(task, Purpose.CHECKPOINT) as snapshot:
        return store(task, snapshot, reason)


def store(task: Task, snapshot: Snapshot, reason: str) -> Checkpoint:
    """The last one serves again if nothing has changed since."""
    parents, last = snapshots.parents(task), task.checkpoints.last()
    is_alike = last and (last.tree, last.head) == (snapshot.tree, parents[0])
    if last and is_alike and snapshots.incoming(task, last.commit) == parents[1:]:
        return last
    commit = commits.bookkeeping(task.folder, snapshot.tree, parents, reason)
    left_out = [storable(path) for path in (*snapshot.too_large, *snapshot.empty_repositories)]
    about = {"tree": snapshot.tree, "head": parents[0], "left_out": left_out}
    return _record(task, commit, reason=reason, **about)


def adopt(task: Task, commit: str, reason: str) -> Checkpoint:
    """A commit that was made as a checkpoint's is."""
    folder = task.project.folder
    tree, head = repository.tree_of(folder, commit), repository.resolve(folder, f"{commit}^")
    return _record(task, commit, reason=reason, tree=tree, head=head)


def _record(task: Task, commit: str, **about: object) -> Checkpoint:
    snapshots.keep(task, f"checkpoints/{commit}", commit)
    with db.write():
        checkpoint = task.checkpoints.create(commit=commit, stack_base=task.stack_base, **about)
    _drop_oldest(task)
    return checkpoint


def _drop_oldest(task: Task) -> None:
    for old in task.checkpoints.order_by("-pk")[MOST_PER_TASK:]:
        with db.write():
            old.delete()
        if not task.checkpoints.filter(commit=old.commit).exists():
            snapshots.drop(task, f"checkpoints/{old.commit}")
