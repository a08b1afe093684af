"""Merges the base into a checkout's branch. Conflicts stay in the worktree to be resolved."""

from orchestrator.core import commits, git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from worktrees import (
    bases,
    changes,
    checkouts,
    checkpoints,
    committing,
    conflicts,
    moves,
    readiness,
    remote,
    repair,
    snapshots,
    trust,
)
from worktrees.bases import Base
from worktrees.committing import CommitMessage
from worktrees.models import Checkout
from worktrees.staging import SnapshotPurpose

# Each option overrides a git setting that the person may have chosen for their own merges.
_MERGE_OPTIONS = (
    *("--ff", "--no-squash", "--commit", "--no-edit", "--no-autostash"),
    *("--no-rerere-autoupdate", "--no-verify-signatures"),
)


def sync(checkout: Checkout, message: CommitMessage) -> list[str]:
    """Returns the files that conflict. If a sync is under way, this completes it.

    `message` is for the commit of pending work.
    """
    if not checkout.branch:
        raise Refusal(
            "not_started", "This task has no branch yet. It will start from the freshest base."
        )
    repair.ensure(checkout)
    readiness.require_own_branch(checkout)
    readiness.require_no_operation(checkout, but="merge")
    if is_under_way(checkout):
        _complete(checkout, message)
        return []
    if trouble := remote.fetch(checkout.project, checkout.base_branch):
        checkout.notify(f"Using {checkout.base_branch} as it was last fetched.\n{trouble}")
    base = bases.read_base(checkout)
    return _merge_in(checkout, base.sync_source, checkout.base_branch, message, base)


def pull(checkout: Checkout, commit: str, message: CommitMessage) -> list[str]:
    """Like `sync`, for a commit that someone else pushed. It must be at the ref `THEIR_HEAD`."""
    repair.ensure(checkout)
    readiness.require_own_branch(checkout)
    readiness.require_no_operation(checkout)
    remote.fetch(checkout.project, checkout.base_branch)  # they may have merged a newer base in
    trust.note_fetched(checkout, commit)
    return _merge_in(checkout, commit, conflicts.THEIR_NAME, message)


def _merge_in(
    checkout: Checkout, tip: str, name: str, message: CommitMessage, base: Base | None = None
) -> list[str]:
    folder, hooks = checkout.folder, committing.hooks_of(checkout)
    if repository.is_ancestor(folder, tip, "HEAD"):
        return []
    checkout.advance_epoch()
    checkpoints.take(checkout, "Before a sync")
    committing.commit_pending(checkout, message)
    committing.remember(checkout, message.given)
    head = repository.resolve(folder, "HEAD") or ""
    subject = commits.choose_message(
        folder, committing.for_a_merge(checkout, CommitMessage("", _message(checkout, name))), hooks
    )
    if base and base.squashed and base.lacks_squash(head):
        # Make a real commit that joins the squashed work to the base, so git knows that it landed.
        tip = commits.commit_tree(
            folder, f"{tip}^{{tree}}", [tip, base.squashed], [subject], hooks=hooks
        )
    merged = repository.merged_tree(folder, head, tip)[0]
    moves.require_no_overwrite(checkout, head, merged)
    with moves.moving(checkout, head, merged):
        merge = git.run(
            folder,
            "merge",
            *(*_MERGE_OPTIONS, "-m", subject, tip),
            config=hooks.config,
            timeout=git.SLOW_SECONDS,
            accept=(0, 1),
        )
        if not (conflicting := conflicts.paths(checkout)) and merge.status:
            said = f"The sync is not finished.\n{merge.errors or merge.text}".strip()
            raise Refusal("commit_failed", said)
    news = f"Synced with {name}."
    if conflicting:
        news = f"Syncing with {name} gave conflicts in {listing(conflicting)}."
    checkout.notify(news, for_agent=True)
    return conflicting


def is_under_way(checkout: Checkout) -> bool:
    return bool(snapshots.merge_heads(checkout))


def instructions_to_resolve(checkout: Checkout) -> str:
    """What to tell an agent that is to resolve the sync's conflicts."""
    _require_under_way(checkout)
    found = conflicts.current(checkout, changes.current(checkout))
    files = "\n".join(
        f"- {each.path}"
        + f" (no markers: {conflicts.describe(checkout, each)})" * each.needs_choice
        for each in found
    )
    choices = " Settle each file that has no markers with `git add` or `git rm`, and say why."
    return (
        f"A merge of {conflicts.source_name(checkout)} into this branch is in progress, "
        f"with conflicts in:\n\n{files}\n\n"
        "Resolve them so that both sides' intent is kept, remove every conflict marker, and run "
        "the tests. Do not abort the merge." + choices * any(each.needs_choice for each in found)
    )


def abort(checkout: Checkout) -> None:
    """Abort the sync: restore the files that the merge changed, and keep edits to all others."""
    _require_under_way(checkout)
    folder = checkout.folder
    merged, conflicting = repository.merged_tree(folder, "HEAD", snapshots.merge_heads(checkout)[0])
    touched = {*trees.differences(folder, "HEAD", merged), *conflicting}
    with snapshots.snapshot_files(checkout, SnapshotPurpose.CHECKPOINT) as now:
        edited = trees.differences(folder, now.tree, "HEAD")
        back = {path: edited[path].new for path in edited.keys() & touched}
        tree = trees.with_entries(folder, now.tree, back)
        moves.require_no_overwrite(checkout, now.tree, tree)
        checkout.advance_epoch()
        undo = checkpoints.store(checkout, now, "Before aborting a sync")
        news = f"The sync was aborted. What had been resolved is kept, at {undo.commit[:8]}."
        checkout.notify(news, undo=undo, for_agent=True)
        moves.replace_files(checkout, now.tree, tree, now.index)
    git.run(folder, "reset", "--quiet", "--mixed", timeout=git.SLOW_SECONDS)
    # Coming conflicts use the latest checkpoint.
    checkpoints.take(checkout, "After aborting a sync")


def _complete(checkout: Checkout, message: CommitMessage) -> None:
    if work := changes.current(checkout):
        conflicts.require_resolved(checkout, work)
    name = conflicts.source_name(checkout)
    committing.commit_pending(checkout, CommitMessage(message.given, _message(checkout, name)))
    checkout.notify(f"Synced with {name}.", for_agent=True)


def _require_under_way(checkout: Checkout) -> None:
    if not checkout.has_files or not checkouts.is_sound(checkout) or not is_under_way(checkout):
        raise Refusal("no_sync", "No sync is under way in this task.")


def _message(checkout: Checkout, name: str) -> str:
    source = checkout.push_branch or checkout.branch if name == conflicts.THEIR_NAME else name
    return f"Merge branch '{source}' into {checkout.branch}"
