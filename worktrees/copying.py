"""Gives a new checkout the files of another, or of the person's own, uncommitted ones included."""

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing, storable
from worktrees import bases, moves, prepared_files, repair, snapshots, staging
from worktrees.models import Checkout, Checkpoint
from worktrees.staging import SnapshotPurpose


def from_checkpoint(checkout: Checkout, checkpoint: Checkpoint) -> None:
    """What the other checkout's setup wrote is left out, since this one runs its own."""
    source = checkpoint.checkout
    start = bases.read_base(source).fork_point(checkpoint.commit)
    tree = prepared_files.tree_without_setup(source, start, checkpoint.tree)
    checkout.update(
        inherited_head=source.landed_head or source.inherited_head,
        inherited_commit=source.landed_commit or source.inherited_commit,
    )
    _fill(checkout, checkpoint.head, tree, checkpoint.left_out)
    snapshots.resume_merge(checkout, snapshots.incoming(checkout, checkpoint.commit))


def from_persons_checkout(checkout: Checkout) -> None:
    """This only reads the person's files and index."""
    folder = checkout.project.folder
    if operation := repository.unfinished_operation(folder):
        raise Refusal("checkout_busy", f"Your checkout is in the middle of a {operation}.")
    head = git.run(folder, "rev-parse", "--verify", "HEAD").text
    with staging.snapshot(folder, SnapshotPurpose.CHECKPOINT) as now:
        _fill(checkout, head, now.tree, [*now.too_large, *now.empty_repositories])


def _fill(checkout: Checkout, head: str, tree: str, left_out: list[str]) -> None:
    checkout.update(start_commit=head)
    repair.ensure(checkout)
    moves.apply(checkout, head, tree)
    if left_out:
        names = listing([storable(path) for path in left_out])
        checkout.notify(f"Too large to copy, or an empty repository: {names}.", for_agent=True)
