"""Saves a worktree's files, untracked ones included, without touching its index or its branch."""

from orchestrator.core import commits, db, repository
from orchestrator.core.text import storable
from worktrees import snapshots
from worktrees.models import Checkout, Checkpoint
from worktrees.staging import Snapshot, SnapshotPurpose

MOST_PER_CHECKOUT = 200


def take(checkout: Checkout, reason: str) -> Checkpoint:
    with snapshots.snapshot_files(checkout, SnapshotPurpose.CHECKPOINT) as snapshot:
        return store(checkout, snapshot, reason)


def store(checkout: Checkout, snapshot: Snapshot, reason: str) -> Checkpoint:
    """Save the snapshot as a checkpoint, or return the last one if nothing has changed since."""
    parents, last = snapshots.parents(checkout), checkout.checkpoints.last()
    is_alike = last and (last.tree, last.head) == (snapshot.tree, parents[0])
    if last and is_alike and snapshots.incoming(checkout, last.commit) == parents[1:]:
        return last
    commit = commits.internal(checkout.folder, snapshot.tree, parents, reason)
    left_out = [storable(path) for path in (*snapshot.too_large, *snapshot.empty_repositories)]
    about = {"tree": snapshot.tree, "head": parents[0], "left_out": left_out}
    return _record(checkout, commit, reason=reason, **about)


def adopt(checkout: Checkout, commit: str, reason: str) -> Checkpoint:
    """Record an existing commit as a checkpoint. Its first parent must be where the branch was."""
    folder = checkout.project.folder
    tree, head = repository.tree_of(folder, commit), repository.resolve(folder, f"{commit}^")
    return _record(checkout, commit, reason=reason, tree=tree, head=head)


def _record(checkout: Checkout, commit: str, **about: object) -> Checkpoint:
    snapshots.keep_commit(checkout, f"checkpoints/{commit}", commit)
    with db.write():
        checkpoint = checkout.checkpoints.create(
            commit=commit, stack_base=checkout.stack_base, **about
        )
    _drop_oldest(checkout)
    return checkpoint


def _drop_oldest(checkout: Checkout) -> None:
    for old in checkout.checkpoints.order_by("-pk")[MOST_PER_CHECKOUT:]:
        with db.write():
            old.delete()
        if not checkout.checkpoints.filter(commit=old.commit).exists():
            snapshots.drop_refs(checkout, f"checkpoints/{old.commit}")
