"""Makes git agree with a checkout's row again. No repair changes the work in its files."""

import tempfile
import time
from contextlib import suppress
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.repository import Head
from worktrees import bases, branch_names, checkouts, contents, moves, prepared_files, snapshots
from worktrees.models import Checkout

_LOCK_IS_STALE_SECONDS = 10


def ensure(checkout: Checkout) -> None:
    """Create or repair the worktree, or refuse. Call this under the checkout's lock."""
    checkouts.adopt_stray(checkout)
    if not checkout.is_on_disk:
        was_lost = checkout.has_files
        checkout.advance_epoch()
        checkouts.create(checkout)
        if was_lost:
            last = checkout.checkpoints.last()
            news = "The worktree's folder had been deleted, so the branch was checked out again."
            checkout.notify(news, undo=last, for_agent=True)
    if not (head := checkouts.head_if_sound(checkout)):
        _register_again(checkout)
        head = checkouts.verify(checkout)
    if not head.commit and head.branch == checkout.branch:
        checkouts.ensure_branch(checkout)
    if not (repository.git_dir(checkout.folder) / "index").exists():
        git.run(checkout.folder, "read-tree", "HEAD")
    contents.refresh_filtered_files(checkout.project, checkout.folder)
    prepared_files.finish(checkout)
    moves.catch_submodules_up(checkout)
    return_to_branch(checkout, head, only_if_nothing_is_lost=True)


def repair(checkout: Checkout) -> None:
    """Like `ensure`, but adopts HEAD even if it lacks some of the branch's commits."""
    ensure(checkout)
    return_to_branch(checkout, checkouts.verify(checkout), only_if_nothing_is_lost=False)


def _register_again(checkout: Checkout) -> None:
    """Re-register the worktree after a repository move, `worktree prune` or a lost .git file."""
    bases.read_base(checkout)  # refuses if the repository itself is gone
    folder, link = checkout.project.folder, checkout.folder / ".git"
    if link.is_dir() or checkout.folder.is_symlink():
        return  # it has been made a repository of its own, which is not ours to replace
    with contents.registration_lock(checkout.project):
        git.run(folder, "worktree", "repair", checkout.path, accept=git.ANY_STATUS)
        if not checkouts.is_sound(checkout):
            checkouts.ensure_branch(checkout)
            with tempfile.TemporaryDirectory(dir=checkout.folder.parent) as scratch:
                stand_in = Path(scratch, checkout.folder.name)
                options = ("--no-checkout", "--force", str(stand_in), checkout.branch)
                git.run(folder, "worktree", "add", *options)
                (stand_in / ".git").replace(link)
            git.run(folder, "worktree", "repair", checkout.path)
    checkout.notify("Git had lost track of this worktree. It is registered again.")


def drift(checkout: Checkout, head: Head) -> str | None:
    """Where the worktree's HEAD is, or None if it is on the checkout's branch."""
    return None if head.branch == checkout.branch else head.branch or "a detached HEAD"


def return_to_branch(checkout: Checkout, head: Head, *, only_if_nothing_is_lost: bool) -> None:
    """Move the checkout's branch to the worktree's HEAD, and put the worktree back on it."""
    folder, ref = checkout.folder, repository.branch_ref(checkout.branch)
    if not (where := drift(checkout, head)) or not head.commit:
        return
    if repository.unfinished_operation(folder) or repository.detached_operation_on(
        folder, checkout.branch
    ):
        return
    if head.branch and branch_names.follow_rename(checkout, head.branch):
        return
    if any(each.branch == checkout.branch for each in repository.checkouts(folder)):
        if only_if_nothing_is_lost:
            return
        raise Refusal(
            "branch_in_use",
            f"You have {checkout.branch} checked out elsewhere. Switch away from it first.",
        )
    tip = checkout.tip()
    news = f"The worktree had moved to {where}. Its work there is now on {checkout.branch}."
    if tip and not repository.is_ancestor(folder, tip, head.commit):
        if only_if_nothing_is_lost:
            return
        snapshots.keep_commit(checkout, f"left/{tip}", tip)
        news += f" The commits that it left behind are kept, at {tip[:8]}."
    git.run(folder, "update-ref", ref, head.commit, tip or "")
    git.run(folder, "symbolic-ref", "HEAD", ref)
    checkout.notify(news, for_agent=True)


def stale_lock(checkout: Checkout, *, is_in_use: bool) -> Path | None:
    """Git's index lock, if it looks stale. Only the person can know that it is safe to remove."""
    lock = repository.git_dir(checkout.folder) / "index.lock"
    with suppress(FileNotFoundError):
        age = time.time() - lock.stat().st_mtime
        if not is_in_use or age > _LOCK_IS_STALE_SECONDS:
            return lock
    return None
