"""Reasons not to land a task's work as it stands."""

from dataclasses import replace
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from orchestrator.core.trees import SUBMODULE_MODE
from tasks import hooks
from tasks.landing import conflicts, encryption
from tasks.models import Status, Task
from tasks.worktrees import bases, changes, checkout, prepared_files, repair, snapshots, submodules
from tasks.worktrees.bases import Base
from tasks.worktrees.changes import Changes


def ensure_worktree(task: Task) -> None:
    """Not for a landed task that is asked again: a new checkout would outdate its review."""
    if not task.worktree_ready and task.branch and not checkout.is_stray(task):
        work = changes.current(task, base := bases.of(task))
        # With its branch gone too, only its status can tell.
        may_have_work = has_work(task, base, work) if work else task.status != Status.DONE
        if not may_have_work:
            raise nothing_to_land()
    repair.ensure(task)


def work_to_land(task: Task, base: Base, tree: str, start: str) -> Changes:
    """The task's changes, if they are the ones that were shown and are fit to land by any route."""
    work = changes.current(task, base)
    if work is None or not has_work(task, base, work):
        _require_clean_submodules(task)
        raise nothing_to_land()
    # After a squash and a sync the diff starts from a tree, for which a review has made a commit.
    is_from_start = start in ("", work.base) or repository.tree_of(base.folder, start) == work.base
    if (tree and tree != work.tree) or not is_from_start:
        raise Refusal(
            "tree_changed",
            "The changes are no longer the ones that were shown. Read the diff again.",
        )
    require_fit(task, base, work)
    return work


def has_work(task: Task, base: Base, work: Changes) -> bool:
    """Its own, or that of the tasks which it is stacked on."""
    if work.files or not base.stacked_on:
        return bool(work.files)
    whole = changes.current(task, replace(base, stacked_on=None))
    return bool(whole and whole.files)


def require_fit(task: Task, base: Base, work: Changes) -> None:
    require_own_branch(task)
    _require_clean_submodules(task)
    require_no_operation(task, but="merge")
    conflicts.require_resolved(task, work)
    encryption.require_encrypted(task, base, work)
    _require_no_copied_file(task, base, work)
    _require_reachable_submodules(task.folder, work)


def require_allowed(task: Task, head: str, onto: str | None) -> None:
    for check in hooks.BEFORE_LANDING:
        check(task, head, onto)


def nothing_to_land() -> Refusal:
    return Refusal("nothing_to_merge", "This task has no changes to land.")


def require_no_operation(task: Task, but: str = "") -> None:
    if (operation := repository.unfinished_operation(task.folder)) and operation != but:
        message = (
            f"A {operation} is unfinished in the task's worktree. "
            "Have it finished or aborted first."
        )
        raise Refusal("worktree_busy", message)


def require_own_branch(task: Task) -> None:
    if where := repair.drift(task, checkout.verify(task)):
        require_no_operation(task)
        message = (
            f"The task's worktree is on {where}, not on {task.branch}. Adopt its work there first."
        )
        raise Refusal("branch_drift", message)


def _require_no_copied_file(task: Task, base: Base, work: Changes) -> None:
    if not task.copied_files:
        return
    added = {file.path for file in work.files if file.status != "modified" and file.new.object_id}
    if task.project.keeps_task_commits:
        added |= changes.added_by_commits(task.folder, work.head, base)
    if leaking := sorted(added & task.copied_files.keys()):
        raise Refusal(
            "copied_file",
            f"The task has added your private {listing(leaking)} to git. Ask the agent to take "
            "that out of the index, and of any commit that has it.",
        )


def _require_clean_submodules(task: Task) -> None:
    if (task.folder / ".gitmodules").exists():
        options = ("--porcelain=v2", "-z", "--no-renames", "-uno", "--ignore-submodules=untracked")
        entries = (each.split(" ", 8) for each in git.run(task.folder, "status", *options).fields)
        modified = [entry[8] for entry in entries if entry[0] == "1" and entry[2][2] == "M"]
        modified += submodules.unfilled_with_files(task.folder)
        if modified and (
            edited := sorted(set(modified) & set(prepared_files.edited_repositories(task)))
        ):
            message = f"Edits inside the submodule {listing(edited)} would be left behind."
            raise Refusal(
                "submodule_edited", f"{message} Commit and push them there, or undo them."
            )


def _require_reachable_submodules(folder: Path, work: Changes) -> None:
    for file in work.files:
        if file.new.mode != SUBMODULE_MODE:
            continue
        query = ("-z", f"--blob={work.tree}:.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
        declared = git.run(folder, "config", *query, accept=git.ANY_STATUS).fields
        if file.old.mode != SUBMODULE_MODE and not any(
            each.endswith(f"\n{file.path}") for each in declared
        ):
            raise snapshots.nested_repository(file.path)
        clone = folder / file.path
        if (clone / ".git").exists() and submodules.has_own_commits(clone, "HEAD"):
            message = (
                f"The submodule {file.path} is at a commit that only this worktree has. "
                "Push it first."
            )
            raise Refusal("submodule_unpushed", message)
