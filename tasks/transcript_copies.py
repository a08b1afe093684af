"""Fills a task's transcript from another task's, or from an agent's own record of a session."""

import shutil
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from django.db.models import QuerySet

from agents.sessions import PastCall, PastMessage
from orchestrator.core.text import clip, storable
from tasks import transcript
from tasks.events import publish_message
from tasks.models import (
    TOOL_TEXT_LIMIT,
    Attachment,
    Card,
    CardState,
    Handoff,
    Message,
    Role,
    Task,
    ToolCall,
    ToolState,
    Turn,
)

# These are about the task that they happened in.
_NOT_COPIED = (Role.SETUP, Role.SUGGESTION, Role.SUGGESTIONS, Role.EDIT)


def copy(messages: QuerySet[Message], task: Task, **values: Any) -> None:
    """Call this in a transaction. The copies get `values`."""
    messages = messages.exclude(role__in=_NOT_COPIED)
    rows = {each.pk: each for each in messages}
    fields = ("role", "text", "sub_agent", "is_typed", "created_at")
    copies = Message.objects.bulk_create(
        Message(task=task, **{name: getattr(row, name) for name in fields}, **values)
        for row in rows.values()
    )
    new_id: dict[Any, int] = {pk: each.pk for pk, each in zip(rows, copies, strict=True)}
    parts: tuple[Any, ...] = (ToolCall, Card, Handoff)
    for model in parts:
        found = list(model.objects.filter(pk__in=messages.values("pk")))
        for part in found:
            part.pk = new_id[part.pk]
            if model is not ToolCall:
                part.task = task
        model.objects.bulk_create(found)
    task.cards.filter(state=CardState.OPEN).update(state=CardState.WITHDRAWN)
    for attachment in Attachment.objects.filter(message__in=messages.values("pk")):
        original = attachment.path
        attachment.pk, attachment.task = None, task
        attachment.message_id = new_id[attachment.message_id]
        attachment.save()
        if original.exists():
            attachment.path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(original, attachment.path)
    if copies:
        publish_message(task.pk, copies[-1].pk)


def add_history(task: Task, entries: Iterable[PastMessage | PastCall], turn: Turn | None) -> None:
    """Call this in a transaction. The agent has all of these already."""
    for entry in entries:
        if isinstance(entry, PastMessage):
            role = Role.USER if entry.is_the_persons else Role.ASSISTANT
            message = task.messages.create(turn=turn, role=role, text=storable(entry.text))
            publish_message(task.pk, message.pk)
            continue
        texts = {**asdict(entry.use), "output": entry.output}
        texts = {name: storable(clip(text, TOOL_TEXT_LIMIT)) for name, text in texts.items()}
        message = transcript.add(task, Role.TOOL, f"{texts['title']} {texts['peek']}", turn=turn)
        state = ToolState.FAILED if entry.failed else ToolState.OK
        ToolCall.objects.create(message=message, state=state, **texts)
