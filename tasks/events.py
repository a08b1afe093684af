"""What tasks announce to open streams."""

from orchestrator.core import events
from orchestrator.core.events import Change
from worktrees.models import Checkout


class TaskChanged(Change):
    pass


class TurnStarted(Change):
    pass


class TurnEnded(Change):
    pass


class MessageChanged(Change):
    pass


class WorktreeChanged(Change):
    pass


class StepChanged(Change):
    """A working agent has gone on to another step or command."""


class UsageChanged(Change):
    pass


def channel(task_id: int) -> str:
    """The event channel that only this task's viewers follow."""
    return f"task:{task_id}"


def publish_message(task_id: int, message_id: int) -> None:
    events.publish(MessageChanged(message_id, channel(task_id)))


def publish_worktree(task_id: int) -> None:
    events.publish(WorktreeChanged(task_id, channel(task_id)))


def publish_checkout(checkout: Checkout) -> None:
    if task := getattr(checkout, "task", None):  # a check's checkout has none
        events.publish(TaskChanged(task.pk))
        publish_worktree(task.pk)
