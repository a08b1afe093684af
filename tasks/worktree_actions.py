"""What the person does to a task's files, each between turns."""

from contextlib import suppress

from orchestrator.core.errors import Refusal
from orchestrator.core.lookup import find
from tasks import hooks, idle
from tasks.models import Task, TaskFacts
from tasks.turns.actions import send_message
from worktrees import (
    branch_names,
    checkpoints,
    conflicts,
    editing,
    prepared_files,
    repair,
    rewind,
    sync,
)
from worktrees.committing import CommitMessage


def sync_task(task: Task, message: str = "") -> list[str]:
    """Merge the base in, or complete a sync. Returns the files that conflict."""
    with idle.between_turns(task):
        conflicting = sync.sync(task.checkout, CommitMessage(message, task.title))
        _after_files_change(task)
    return conflicting


def pull_commit(task: Task, commit: str, message: str = "") -> list[str]:
    with idle.between_turns(task):
        conflicting = sync.pull(task.checkout, commit, CommitMessage(message, task.title))
        _after_files_change(task)
    return conflicting


def abort_sync(task: Task) -> None:
    with idle.between_turns(task):
        sync.abort(task.checkout)
        _after_files_change(task)


def ask_agent_to_resolve(task: Task) -> None:
    send_message(task, sync.instructions_to_resolve(task.checkout))


def choose_side(task: Task, path: str, side: str) -> None:
    with idle.between_turns(task):
        conflicts.choose(task.checkout, path, side)


def include_file(task: Task, path: str) -> None:
    with idle.between_turns(task):
        prepared_files.include(task.checkout, path)


def save_file(task: Task, path: str, text: str, version: str, *, overwrite: bool = False) -> None:
    """Unlike the other actions here, this may be done during a turn."""
    editing.save(task.checkout, path, text, version, overwrite=overwrite)
    TaskFacts.request_refresh(task.pk)
    if not task.turns.live().exists():
        with suppress(Refusal):  # the file is saved, whether or not git can read the worktree
            checkpoints.take(task.checkout, "After an edit")  # coming conflicts use the latest
        _after_files_change(task)


def repair_worktree(task: Task) -> None:
    with idle.between_turns(task):
        if not task.checkout.branch:
            branch_names.assign(task.checkout, branch_names.stem_for(task.pk, task.title))
        repair.repair(task.checkout)


def rewind_task(
    task: Task,
    *,
    turn_id: int | None = None,
    before: bool = False,
    checkpoint_id: int | None = None,
) -> None:
    """Rewind the files to the end of a turn, to just `before` it, or to an Undo checkpoint."""
    turn = None if checkpoint_id else find(task.turns.all(), turn_id or 0)
    with idle.between_turns(task):
        if turn:
            checkpoint = turn.before if before else turn.after
            when = f"as they were {'before' if before else 'at the end of'} turn {turn.number}"
        else:
            checkpoint = find(task.checkout.checkpoints.all(), checkpoint_id or 0)
            when = "as they were before"
        if not checkpoint:
            raise Refusal("no_checkpoint", "There is no checkpoint of this turn's files.")
        rewind.rewind(task.checkout, checkpoint, when)
        _after_files_change(task)


def revert_file(task: Task, path: str, tree: str, line: int | None, on_removed_line: bool) -> None:
    with idle.between_turns(task):
        rewind.revert_file(task.checkout, path, tree, line, on_removed_line)
        _after_files_change(task)


def _after_files_change(task: Task) -> None:
    for hook in hooks.AFTER_FILES_CHANGE:
        hook(task)
