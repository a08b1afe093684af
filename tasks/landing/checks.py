"""Reasons not to land a task's work as it stands."""

import re
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from tasks.models import Task
from tasks.worktrees import changes
from tasks.worktrees.changes import Changes

_MARKER = "^(<<<<<<<|>>>>>>>)( |\r?$)"


def require_shown(work: Changes, tree: str, base: str) -> None:
    if (tree and tree != work.tree) or (base and base != work.base):
        raise Refusal(
            "tree_changed",
            "The changes are no longer the ones that were shown. Read the diff again.",
        )


def require_own_branch(task: Task) -> None:
    if operation := repository.unfinished_operation(task.folder):
        message = f"A {operation} is unfinished in the task's worktree. Ask the agent to finish it."
        raise Refusal("worktree_busy", message)
    if (current := repository.current_branch(task.folder)) != task.branch:
        raise Refusal(
            "branch_drift",
            f"The task's worktree is on {current or 'a detached HEAD'}, not on {task.branch}. "
            "Ask the agent to bring its work back there.",
        )


def require_no_markers(folder: Path, work: Changes) -> None:
    suspects = changes.between(folder, work.base, work.tree, f"-G{_MARKER}")
    marked = [
        file.path
        for file in suspects
        if _count_markers(folder, file.new.blob) > _count_markers(folder, file.old.blob)
    ]
    if marked:
        raise Refusal("conflict_markers", f"The changes add conflict markers to {listing(marked)}.")


def _count_markers(folder: Path, blob: str) -> int:
    content = repository.read_blob(folder, blob) if blob else b""
    return len(re.findall(_MARKER.encode(), content, re.MULTILINE))


def require_no_nested_repository(folder: Path, work: Changes) -> None:
    for file in work.files:
        if file.new.mode == changes.SUBMODULE_MODE != file.old.mode:
            query = (
                "-z",
                f"--blob={work.tree}:.gitmodules",
                "--get-regexp",
                r"^submodule\..*\.path$",
            )
            declared = git.run(folder, "config", *query, accept=git.ANY_STATUS).fields
            if file.path not in [entry.partition("\n")[2] for entry in declared]:
                raise changes.nested_repository(file.path)
