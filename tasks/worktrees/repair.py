"""Makes git agree with a task's row again, whatever set them apart. No repair changes a file."""

import tempfile
import time
from contextlib import suppress
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.repository import Head
from tasks import transcript
from tasks.models import Role, Task
from tasks.worktrees import (
    access,
    bases,
    branch_names,
    checkout,
    contents,
    moves,
    prepared_files,
    snapshots,
)

_LOCK_IS_STALE_SECONDS = 10


def ensure(task: Task) -> None:
    """Return only if the task's own worktree stands ready. Call it under the task's lock."""
    checkout.adopt_stray(task)
    if not task.worktree_ready or not task.folder.exists():
        was_lost = task.worktree_ready
        access.advance_epoch(task)
        checkout.create(task)
        if was_lost:
            last = task.checkpoints.last()
            news = "The worktree's folder had been deleted, so the branch was checked out again."
            transcript.add(task, Role.NOTICE, news, undo=last, for_agent=True)
    if not (head := checkout.head_if_sound(task)):
        _register_again(task)
        head = checkout.verify(task)
    if not head.commit and head.branch == task.branch:
        checkout.ensure_branch(task)
    if not (repository.git_dir(task.folder) / "index").exists():
        git.run(task.folder, "read-tree", "HEAD")
    contents.inherit_anew(task.project, task.folder)
    prepared_files.finish(task)
    moves.catch_submodules_up(task)
    return_to_branch(task, head, only_if_nothing_is_lost=True)


def repair(task: Task) -> None:
    """At the person's word: also adopt a HEAD that has left some of the task's commits behind."""
    with access.between_turns(task):
        ensure(task)
        return_to_branch(task, checkout.verify(task), only_if_nothing_is_lost=False)


def _register_again(task: Task) -> None:
    """After the repository has moved, `worktree prune`, or the loss of the worktree's .git file."""
    bases.of(task)  # refuses if the repository itself is gone
    folder, link = task.project.folder, task.folder / ".git"
    if link.is_dir() or task.folder.is_symlink():
        return  # it has been made a repository of its own, which is not ours to replace
    with contents.registration_lock(task.project):
        git.run(folder, "worktree", "repair", task.worktree, accept=git.ANY_STATUS)
        if not checkout.is_sound(task):
            checkout.ensure_branch(task)
            with tempfile.TemporaryDirectory(dir=task.folder.parent) as scratch:
                stand_in = Path(scratch, task.folder.name)
                git.run(
                    folder,
                    "worktree",
                    "add",
                    "--no-checkout",
                    "--force",
                    str(stand_in),
                    task.branch,
                )
                (stand_in / ".git").replace(link)
            git.run(folder, "worktree", "repair", task.worktree)
    transcript.add(
        task, Role.NOTICE, "Git had lost track of this worktree. It is registered again."
    )


def drift(task: Task, head: Head) -> str | None:
    """Where the worktree is, if that is not on the task's branch."""
    return None if head.branch == task.branch else head.branch or "a detached HEAD"


def return_to_branch(task: Task, head: Head, *, only_if_nothing_is_lost: bool) -> None:
    """Move the task's branch to where the worktree is, and put the worktree back on it."""
    folder, ref = task.folder, repository.branch_ref(task.branch)
    if not (where := drift(task, head)) or not head.commit:
        return
    if repository.unfinished_operation(folder) or repository.detached_operation_on(
        folder, task.branch
    ):
        return
    if head.branch and branch_names.follow_rename(task, head.branch):
        return
    if any(each.branch == task.branch for each in repository.checkouts(folder)):
        if only_if_nothing_is_lost:
            return
        raise Refusal(
            "branch_in_use",
            f"You have {task.branch} checked out elsewhere. Switch away from it first.",
        )
    tip = repository.branch_tip(folder, task.branch)
    news = f"The worktree had moved to {where}. Its work there is now on {task.branch}."
    if tip and not repository.is_ancestor(folder, tip, head.commit):
        if only_if_nothing_is_lost:
            return
        snapshots.keep(task, f"left/{tip}", tip)
        news += f" The commits that it left behind are kept, at {tip[:8]}."
    git.run(folder, "update-ref", ref, head.commit, tip or "")
    git.run(folder, "symbolic-ref", "HEAD", ref)
    transcript.add(task, Role.NOTICE, news, for_agent=True)


def stale_lock(task: Task) -> Path | None:
    """Reported and never removed: only the person can know that no git is using it."""
    lock = repository.git_dir(task.folder) / "index.lock"
    with suppress(FileNotFoundError):
        if (
            not task.turns.live().exists()
            or time.time() - lock.stat().st_mtime > _LOCK_IS_STALE_SECONDS
        ):
            return lock if lock.exists() else None
    return None
