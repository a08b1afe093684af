"""Commits a task's work on its own branch, with a message that the repository accepts."""

from collections.abc import Iterator

from orchestrator.core import commits, git, repository, trees
from orchestrator.core.errors import Refusal
from projects import inspection
from tasks.landing import conflicts, encryption
from tasks.models import Task
from tasks.worktrees import access, bases, changes, moves, prepared_files, snapshots

MESSAGE_SCHEMA = {
    "type": "string",
    "description": "For the commit of pending changes, in the repository's own convention.",
}


def commit_pending(task: Task, message: str = "", usual: str = "") -> bool:
    """Whatever is uncommitted, and a merge that is in progress. Returns whether there was any."""
    moves.catch_submodules_up(task)
    is_merging, tree = snapshots.merging(task), changes.tree_to_land(task)
    if not is_merging and repository.tree_of(task.folder, "HEAD") == tree:
        if prepared_files.of(task).files:
            changes.stage(task)  # the agent may have staged one, which would stop a merge
        return False
    conflicts.require_choices(task)
    encryption.require_unlocked(task)
    changes.stage(task)
    offered = for_a_merge(task, message, usual) if is_merging else for_work(task, message, usual)
    commits.commit_staged(task.folder, offered, hooks=inspection.hooks(task.project))
    _take_out_restaged(task)
    remember(task, message)
    return True


def _take_out_restaged(task: Task) -> None:
    """A hook that runs `git add` would put setup's output back into every commit."""
    if not prepared_files.of(task).files:
        return
    folder, head = task.folder, repository.resolve(task.folder, "HEAD") or ""
    if entries := prepared_files.left_out(task, folder, head, head):
        parents = git.run(folder, "rev-parse", f"{head}^@").text.split()
        amended = commits.copy(folder, head, trees.with_entries(folder, head, entries), *parents)
        git.run(folder, "update-ref", "-m", "orchestrator: amend", "HEAD", amended, head)
        trees.stage(folder, entries)


def commit_exactly(task: Task, tree: str, message: str = "", usual: str = "") -> str:
    """The commit on the task's branch that holds just `tree`."""
    has_run_hooks = commit_pending(task, message, usual)
    head = repository.branch_tip(task.folder, task.branch) or ""
    committed = repository.tree_of(task.folder, head)
    if committed != tree or (has_run_hooks and changes.tree_to_land(task) != tree):
        raise Refusal(
            "tree_changed",
            "The files changed as they were being committed, probably by a hook. "
            "Read the diff again first.",
        )
    return head


def commit_all(task: Task, message: str = "", usual: str = "") -> None:
    """A second commit takes what a hook reformatted and did not stage."""
    if commit_pending(task, message, usual):
        commit_pending(task, message, usual)


def require_accepted_message(task: Task, message: str, usual: str) -> None:
    """Refuse now if the commit-msg hook would refuse the commit of what is pending."""
    hooks = inspection.hooks(task.project)
    if "commit-msg" in hooks.events and (
        message or repository.tree_of(task.folder, "HEAD") != changes.tree_to_land(task)
    ):
        commits.accepted_message(task.folder, for_work(task, message, usual), hooks)


def remember(task: Task, message: str) -> None:
    if message and message != task.commit_message:
        access.save(task, commit_message=message)


def for_work(task: Task, given: str = "", usual: str = "") -> Iterator[str]:
    """The messages to offer the commit-msg hook, in order. One that was given stands alone."""
    yield given or usual or task.title
    if not given and task.commit_message:
        yield task.commit_message


def for_a_squash(task: Task, given: str = "", usual: str = "") -> Iterator[str]:
    yield from for_work(task, given, usual)
    if not given:
        asked = ("-1", "--no-merges", "--no-show-signature", "--format=%B")
        own = (repository.branch_ref(task.branch), "--not", *bases.of(task).tips, "--")
        yield from filter(None, [git.run(task.project.folder, "log", *asked, *own).text.strip()])


def for_a_merge(task: Task, given: str = "", usual: str = "") -> Iterator[str]:
    """Nobody writes a merge's message, so it may take the commonest convention, or the work's."""
    yield (first := next(offered := for_a_squash(task, given, usual)))
    if not given:
        yield f"chore: {first[0].lower()}{first[1:]}"
        yield from offered
