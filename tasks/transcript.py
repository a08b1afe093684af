"""Adds to a task's transcript, and reads it by the page."""

from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from orchestrator.core import db
from orchestrator.core.text import storable
from tasks.events import publish_message
from tasks.models import Attachment, Message, Role, Task, Turn
from worktrees.models import Checkout, Checkpoint, Notice

PAGE_SIZE = 50
FIRST_SCREEN = 25  # messages shown when a task opens; the page loads more if they fit


@dataclass(frozen=True)
class Page:
    messages: list[Message]  # oldest first
    before: int | None  # the cursor for the page before this one, if there is one
    after: int | None = None  # the cursor for the next page, unless this is the latest


def add(
    task: Task,
    role: Role,
    text: str,
    *,
    turn: Turn | None = None,
    sub_agent: str = "",
    attachments: QuerySet[Attachment] | None = None,
    undo: Checkpoint | None = None,
    suggestion: Task | None = None,
    for_agent: bool = False,
    is_typed: bool = False,
) -> Message:
    """Add a message. One from the person, or one marked `for_agent`, awaits delivery in a turn."""
    with db.write():
        message = task.messages.create(
            turn=turn,
            role=role,
            text=storable(text),
            sub_agent=storable(sub_agent),
            undo=undo,
            suggestion=suggestion,
            is_typed=is_typed,
            awaits_delivery=for_agent or role == Role.USER,
        )
        if attachments is not None:
            attachments.update(message=message, queued=None)
        publish_message(task.pk, message.pk)
    return message


def notice(task: Task, text: str, **about: Any) -> Message:
    return add(task, Role.NOTICE, text, **about)


def page(task: Task, before: int | None = None, size: int = PAGE_SIZE) -> Page:
    messages = task.messages.for_display()
    if before is not None:
        messages = messages.filter(pk__lt=before)
    newest = list(messages.order_by("-pk")[: size + 1])
    shown = newest[:size][::-1]
    return Page(shown, shown[0].pk if len(newest) > size else None)


def page_after(task: Task, after: int) -> Page:
    oldest = list(task.messages.for_display().filter(pk__gt=after)[: PAGE_SIZE + 1])
    shown = oldest[:PAGE_SIZE]
    return Page(shown, None, shown[-1].pk if len(oldest) > PAGE_SIZE else None)


def page_around(task: Task, message_id: int) -> Page:
    earlier, later = page(task, message_id), page_after(task, message_id - 1)
    return Page(earlier.messages + later.messages, earlier.before, later.after)


def add_checkout_notice(checkout: Checkout, news: Notice) -> None:
    if task := getattr(checkout, "task", None):  # a check's checkout has none
        notice(task, news.text, undo=news.undo, for_agent=news.for_agent)
