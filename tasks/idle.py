"""One thing at a time changes a task's worktree: a turn, or one of the person's actions."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings

from orchestrator.core.errors import Refusal
from tasks.models import Task, TaskFacts
from worktrees import bases
from worktrees.shared_state import watching


def require_idle(task: Task) -> None:
    if task.turns.live().exists():
        message = "The agent is working. Stop it, or wait for it to finish."
        raise Refusal("turn_running", message, retryable=True)
    require_no_terminal(task)


def require_no_terminal(task: Task) -> None:
    if (settings.HOME.terminal_notes / task.checkout.key).exists():
        message = "This task’s session is open in a terminal. Leave it there first."
        raise Refusal("turn_running", message, retryable=True)


@contextmanager
def between_turns(task: Task) -> Iterator[None]:
    """Holds the checkout's lock, and refuses during a turn. A turn that begins meanwhile waits."""
    require_idle(task)
    with (locked := task.checkout).lock(wait=5):
        task.refresh_from_db()
        if task.checkout != locked:
            raise Refusal("busy", "This task has just moved to another project.", retryable=True)
        if task.trashed_at:
            raise Refusal("in_trash", "This task is in the trash. Restore it first.")
        require_idle(task)
        bases.follow_project(task.checkout)
        try:
            with watching.watch(task.checkout, "an action on this task"):
                yield
        finally:
            TaskFacts.request_refresh(task.pk)
            task.checkout.announce()
