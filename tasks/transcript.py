"""Adds to a task's transcript, and reads it by the page."""

from dataclasses import dataclass

from django.db.models import QuerySet

from orchestrator.core import db
from orchestrator.core.text import storable
from tasks.events import publish_message
from tasks.models import Attachment, Checkpoint, Message, Role, Task, Turn

PAGE_SIZE = 50


@dataclass(frozen=True)
class Page:
    messages: list[Message]  # oldest first
    before: int | None  # the cursor for the page before this one, if there is one


def add(
    task: Task,
    role: Role,
    text: str,
    *,
    turn: Turn | None = None,
    sub_agent: str = "",
    attachments: QuerySet[Attachment] | None = None,
    undo: Checkpoint | None = None,
    for_agent: bool = False,
) -> Message:
    """A message from the person, or a notice `for_agent`, then waits for a turn to take it."""
    with db.write():
        message = task.messages.create(
            turn=turn,
            role=role,
            text=storable(text),
            sub_agent=storable(sub_agent),
            undo=undo,
            awaits_delivery=for_agent or role == Role.USER,
        )
        if attachments is not None:
            attachments.update(message=message, queued=None)
        publish_message(task.pk, message.pk)
    return message


def page(task: Task, before: int | None = None) -> Page:
    messages = task.messages.for_display()
    if before is not None:
        messages = messages.filter(pk__lt=before)
    newest = list(messages.order_by("-pk")[: PAGE_SIZE + 1])
    shown = newest[:PAGE_SIZE][::-1]
    return Page(shown, shown[0].pk if len(newest) > PAGE_SIZE else None)
