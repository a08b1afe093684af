"""Puts a worktree's files back as a checkpoint has them, or one file as its base has it."""

import os

from orchestrator.core import git, repository, trees
from orchestrator.core.errors import NotFound, Refusal
from orchestrator.core.text import listing, storable
from orchestrator.core.trees import TreeEntry
from worktrees import bases, changes, checkpoints, moves, readiness, repair, snapshots
from worktrees.conflicts import THEIR_HEAD
from worktrees.diffs import hunks
from worktrees.models import Checkout, Checkpoint
from worktrees.staging import Snapshot, SnapshotPurpose


def rewind(checkout: Checkout, checkpoint: Checkpoint, when: str) -> None:
    """Saves the current files first, so that the rewind can be undone. Ignored files stay."""
    repair.ensure(checkout)
    readiness.require_own_branch(checkout)
    readiness.require_no_operation(checkout, but="merge")
    incoming = snapshots.incoming(checkout, checkpoint.commit)
    tree, head = _destination(checkout, checkpoint, incoming)
    with snapshots.snapshot_files(checkout, SnapshotPurpose.CHECKPOINT) as now:
        _replace_files(checkout, now, tree, f"The files were put back {when}.")
        _bring_back_ignored(checkout, now, tree)
    git.run(checkout.folder, "reset", "--quiet", "--mixed", head, "--")
    if head != "HEAD":
        snapshots.resume_merge(checkout, incoming)
    checkpoints.take(checkout, "After a rewind")  # coming conflicts use the latest checkpoint


def revert_file(
    checkout: Checkout, path: str, tree: str, line: int | None, on_removed_line: bool
) -> None:
    """Take back one file's change, or its hunk at `line`, in the diff whose tree is `tree`."""
    repair.ensure(checkout)
    readiness.require_own_branch(checkout)
    readiness.require_no_operation(checkout)
    work = changes.current(checkout, purpose=SnapshotPurpose.READ)
    if not work or work.tree != tree:
        raise Refusal("tree_changed", "The changes are no longer the ones that were shown.")
    if not (file := next((each for each in work.files if each.path == path), None)):
        raise NotFound("not_found", f"The diff has no change to {path}.")
    with snapshots.snapshot_files(checkout, SnapshotPurpose.CHECKPOINT) as now:
        if path in map(storable, now.too_large):
            raise Refusal("too_large", f"{path} is too large to keep for Undo. Delete it yourself.")
        undone = trees.differences(checkout.folder, now.tree, work.base)
        entries = {
            name: each.new
            for name, each in undone.items()
            if storable(name) in (file.old.path, file.new.path)
        }
        if line:
            blob = hunks.without_hunk(checkout.folder, file, line, on_removed_line)
            entries = {
                name: TreeEntry(file.new.mode, blob) for name in entries if storable(name) == path
            }
        target = trees.with_entries(checkout.folder, now.tree, entries)
        if trees.differences(checkout.folder, now.tree, target).keys() != entries.keys():
            raise Refusal("in_the_way", f"Other changed files are where {file.old.path} was.")
        news = f"The change to {path}{f' at line {line}' if line else ''} was taken back."
        _replace_files(checkout, now, target, news)
    git.run(checkout.folder, "reset", "--quiet", "HEAD", "--", *map(trees.literal, entries))
    checkpoints.take(checkout, "After a revert")


def _replace_files(checkout: Checkout, now: Snapshot, tree: str, news: str) -> None:
    moves.require_no_overwrite(checkout, now.tree, tree)
    checkout.advance_epoch()
    undo = checkpoints.store(checkout, now, "Before a rewind")
    # Add the notice first, so that even an interrupted rewind has an Undo.
    checkout.notify(news, undo=undo, for_agent=True)
    moves.replace_files(checkout, now.tree, tree, now.index)


def _destination(
    checkout: Checkout, checkpoint: Checkpoint, incoming: list[str]
) -> tuple[str, str]:
    """The tree to restore, and the commit to reset the branch to."""
    if _is_restacked_since(checkout, checkpoint):
        raise Refusal("restacked", "This step has been moved onto other commits since that turn.")
    lacked = _base_commits_lacking(checkout, checkpoint.head, *incoming)
    is_synced_since = lacked != _base_commits_lacking(checkout, "HEAD")
    if theirs := _pulled_since(checkout, checkpoint):
        # Old files on top of a teammate's commits would undo their work with the next push.
        tree, conflicts = repository.merged_tree(checkout.folder, checkpoint.commit, theirs)
        if conflicts or is_synced_since:
            message = "Someone else’s commits have been pulled since, and that would undo them."
            raise Refusal("merge_conflict", message)
        return tree, "HEAD"
    if not is_synced_since:
        return checkpoint.tree, "HEAD"
    # Old files on a branch that has been synced since would read as undoing the base's work.
    pushed = checkout.pushed_head
    if not pushed or repository.is_ancestor(checkout.folder, pushed, checkpoint.head):
        return checkpoint.tree, checkpoint.head
    # A pushed branch cannot be reset, so merge the base's work into the old files instead.
    synced = (
        repository.merge_base(checkout.folder, bases.read_base(checkout).target, "HEAD") or "HEAD"
    )
    tree, conflicts = repository.merged_tree(checkout.folder, checkpoint.commit, synced)
    if conflicts:
        message = (
            f"The pushed branch has been synced since, and {listing(conflicts)} would conflict."
        )
        raise Refusal("merge_conflict", message)
    return tree, "HEAD"


def _pulled_since(checkout: Checkout, checkpoint: Checkpoint) -> str | None:
    folder = checkout.folder
    theirs = checkout.pushed_head and repository.resolve(
        folder, snapshots.ref(checkout, THEIR_HEAD)
    )
    if not theirs or repository.is_ancestor(folder, theirs, checkpoint.head):
        return None
    return theirs if repository.is_ancestor(folder, theirs, "HEAD") else None


def _is_restacked_since(checkout: Checkout, checkpoint: Checkpoint) -> bool:
    """Whether the work that the checkout is stacked on has changed since the checkpoint."""
    now, then = checkout.stack_base, checkpoint.stack_base
    if now and not repository.is_ancestor(checkout.folder, now, checkpoint.head):
        return True
    return then not in ("", now) and not repository.is_ancestor(checkout.folder, then, "HEAD")


def _bring_back_ignored(checkout: Checkout, before: Snapshot, tree: str) -> None:
    """Restore files that the rewind deleted only because they were ignored at the checkpoint."""
    changed = trees.differences(checkout.folder, before.tree, tree)
    gone = {
        path: each.old
        for path, each in changed.items()
        if each.old.is_blob and not each.new and not os.path.lexists(checkout.folder / path)
    }
    options = ("--no-index", "-z", "--stdin")
    asked = git.nul_separated(gone)
    found = git.run(checkout.folder, "check-ignore", *options, stdin=asked, accept=git.ANY_STATUS)
    kept = {*found.paths, *(checkout.copied_files.keys() & gone)}
    trees.write_files(checkout.folder, {path: gone[path] for path in kept})


def _base_commits_lacking(checkout: Checkout, *heads: str) -> list[int]:
    base = bases.read_base(checkout)
    tips = filter(None, (base.local, base.upstream))
    return [
        repository.count_commits(checkout.folder, "--first-parent", tip, "--not", *heads)
        for tip in tips
    ]
