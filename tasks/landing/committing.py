"""Commits a task's work on its own branch."""

from orchestrator.core import commits, repository
from orchestrator.core.errors import Refusal
from projects import inspection
from tasks.models import Task
from tasks.worktrees import snapshots


def commit_pending(task: Task, message: str) -> bool:
    """Whatever is uncommitted, and a merge that is in progress. Returns whether there was any."""
    is_merging = snapshots.merging(task)
    if not is_merging and repository.tree_of(task.folder, "HEAD") == snapshots.tree(task):
        return False
    snapshots.stage_everything(task)
    commits.commit_staged(task.folder, message, hooks=inspection.hooks(task.project))
    return True


def commit_exactly(task: Task, tree: str, message: str) -> str:
    """The commit on the task's branch that holds just `tree`."""
    has_run_hooks = commit_pending(task, message)
    head = repository.branch_tip(task.folder, task.branch) or ""
    committed = repository.tree_of(task.folder, head)
    if committed != tree or (has_run_hooks and snapshots.tree(task) != tree):
        raise Refusal(
            "tree_changed",
            "The files changed as they were being committed, probably by a hook. "
            "Read the diff again first.",
        )
    return head


def commit_all(task: Task, message: str) -> None:
    """A second commit takes what a hook reformatted and did not stage."""
    if commit_pending(task, message):
        commit_pending(task, message)
