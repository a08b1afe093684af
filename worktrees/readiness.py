"""Reasons not to land a checkout's work as it stands."""

from dataclasses import replace
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from orchestrator.core.trees import SUBMODULE_MODE
from worktrees import (
    changes,
    checkouts,
    conflicts,
    encryption,
    prepared_files,
    repair,
    snapshots,
    submodules,
)
from worktrees.bases import Base
from worktrees.changes import Changes
from worktrees.models import Checkout


def has_work(checkout: Checkout, base: Base, work: Changes) -> bool:
    """Whether there is anything to land, counting the checkouts that this one is stacked on."""
    if work.files or not base.stacked_on:
        return bool(work.files)
    whole = changes.current(checkout, replace(base, stacked_on=None))
    return bool(whole and whole.files)


def require_fit(checkout: Checkout, base: Base, work: Changes) -> None:
    require_own_branch(checkout)
    require_clean_submodules(checkout)
    require_no_operation(checkout, but="merge")
    conflicts.require_resolved(checkout, work)
    encryption.require_encrypted(checkout, base, work)
    _require_no_copied_file(checkout, base, work)
    _require_reachable_submodules(checkout.folder, work)


def nothing_to_land() -> Refusal:
    return Refusal("nothing_to_merge", "This task has no changes to land.")


def require_no_operation(checkout: Checkout, but: str = "") -> None:
    if (operation := repository.unfinished_operation(checkout.folder)) and operation != but:
        message = (
            f"A {operation} is unfinished in the task's worktree. "
            "Have it finished or aborted first."
        )
        raise Refusal("worktree_busy", message)


def require_own_branch(checkout: Checkout) -> None:
    if where := repair.drift(checkout, checkouts.verify(checkout)):
        require_no_operation(checkout)
        message = (
            f"The task's worktree is on {where}, not on {checkout.branch}. "
            "Adopt its work there first."
        )
        raise Refusal("branch_drift", message)


def _require_no_copied_file(checkout: Checkout, base: Base, work: Changes) -> None:
    if not checkout.copied_files:
        return
    added = {file.path for file in work.files if file.status != "modified" and file.new.object_id}
    if checkout.project.keeps_task_commits:
        added |= changes.added_by_commits(checkout.folder, work.head, base)
    if leaking := sorted(added & checkout.copied_files.keys()):
        raise Refusal(
            "copied_file",
            f"The task has added your private {listing(leaking)} to git. Ask the agent to take "
            "that out of the index, and of any commit that has it.",
        )


def require_clean_submodules(checkout: Checkout) -> None:
    if (checkout.folder / ".gitmodules").exists():
        options = ("--porcelain=v2", "-z", "--no-renames", "-uno", "--ignore-submodules=untracked")
        entries = (
            each.split(" ", 8) for each in git.run(checkout.folder, "status", *options).fields
        )
        modified = [entry[8] for entry in entries if entry[0] == "1" and entry[2][2] == "M"]
        modified += submodules.unfilled_with_files(checkout.folder)
        if modified and (
            edited := sorted(set(modified) & set(prepared_files.edited_repositories(checkout)))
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
