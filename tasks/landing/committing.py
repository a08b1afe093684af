"""Commits a task's work on its own branch."""

from orchestrator.core import commits, repository
from orchestrator.core.errors import Refusal
from projects import inspection
from tasks.models import Task
from tasks.worktrees import snapshots


def commit_pending(task: Task, message: str) -> None:
    """Whatever is uncommitted. It also concludes a merge that is in progress."""
    is_merging = repository.resolve(task.folder, "MERGE_HEAD")
    if is_merging or repository.tree_of(task.folder, "HEAD") != snapshots.tree(task):
        snapshots.stage_everything(task)
        commits.commit_staged(task.folder, message, hooks=inspection.hooks(task.project))


def commit_exactly(task: Task, tree: str, message: str) -> str:
    """The commit on the task's branch that holds just `tree`."""
    commit_pending(task, message)
    head = repository.branch_tip(task.folder, task.branch) or ""
    committed = repository.tree_of(task.folder, head)
    if committed != tree or snapshots.tree(task) != tree:
        raise Refusal(
            "tree_changed",
            "The files changed as they were being committed, probably by a hook. "
            "Read the diff again first.",
        )
    return head


def commit_all(task: Task, message: str) -> None:
    """A second commit takes what a hook reformatted and did not stage."""
    for _ in range(2):
        commit_pending(task, message)
