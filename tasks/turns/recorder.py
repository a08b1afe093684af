"""Stores what an agent reports as its turn runs."""

import time
from collections.abc import Sequence
from dataclasses import asdict

from agents.events import (
    AgentEvent,
    Notice,
    PlanProposed,
    SessionSaved,
    TextDelta,
    TextFinished,
    ToolFinished,
    ToolStarted,
)
from orchestrator.core import db
from orchestrator.core.text import clip, storable, without_terminal_codes
from tasks import transcript
from tasks.events import publish_message, publish_worktree
from tasks.models import Message, Role, Task, ToolCall, ToolState, Turn
from tasks.turns import cards

TOOL_TEXT_LIMIT = 200_000
TEXT_BATCH_SECONDS = 0.08
# Each batch stores and renders the whole block, so a long one is batched more coarsely.
_CHARACTERS_PER_BATCH_SECOND = 100_000
# A running command may be writing files, of which it tells us nothing.
_WORKTREE_CHECK_SECONDS = 2


class Recorder:
    def __init__(self, turn: Turn, carried: Sequence[Message]) -> None:
        """`carried` are the messages that this turn's prompt holds."""
        self._turn, self._task = turn, turn.task
        self._carried = [message.pk for message in carried]
        self._block = _Block(turn, Role.ASSISTANT)
        self._running_tools: dict[str, int] = {}
        self._worktree_announced_at = time.monotonic()

    def record(self, event: AgentEvent) -> None:
        match event:
            case TextDelta():
                self._block_for(event).text += event.text
            case TextFinished():
                self._block_for(event).text = event.text
                self.end_block()
            case SessionSaved():
                with db.write():
                    Task.objects.filter(pk=self._task.pk).update(session=asdict(event.session))
                    Message.objects.filter(pk__in=self._carried).update(awaits_delivery=False)
            case ToolStarted():
                self._start_tool(event)
            case ToolFinished():
                self._finish_tool(event)
            case PlanProposed():
                self._block.store()
                cards.open_card(self._turn, event)
            case Notice():
                self.end_block()
                transcript.add(self._task, Role.NOTICE, event.text, turn=self._turn)

    def tick(self) -> None:
        """Do what has fallen due. Call it after each event, and often between them."""
        self._block.store_if_due()
        quiet_for = time.monotonic() - self._worktree_announced_at
        if self._running_tools and quiet_for > _WORKTREE_CHECK_SECONDS:
            self._announce_worktree()

    def end_block(self) -> None:
        self._block.store()
        self._block = _Block(self._turn, Role.ASSISTANT)

    def _block_for(self, event: TextDelta | TextFinished) -> "_Block":
        role = Role.THINKING if event.thinking else Role.ASSISTANT
        if role != self._block.role:
            self._block.store()
            self._block = _Block(self._turn, role)
        return self._block

    def _start_tool(self, event: ToolStarted) -> None:
        self._block.store()
        use = event.use
        with db.write():
            message = transcript.add(
                self._task, Role.TOOL, f"{use.title} {use.peek}", turn=self._turn
            )
            texts = {
                name: _tool_text(getattr(use, name)) for name in ("title", "peek", "detail", "diff")
            }
            ToolCall.objects.create(message=message, kind=use.kind, **texts)
        self._running_tools[event.call_id] = message.pk

    def _finish_tool(self, event: ToolFinished) -> None:
        if (message_id := self._running_tools.pop(event.call_id, None)) is None:
            return
        changes = {
            "state": ToolState.FAILED if event.failed else ToolState.OK,
            "output": _tool_text(without_terminal_codes(event.output)),
            **({"diff": _tool_text(event.diff)} if event.diff else {}),
        }
        with db.write():
            ToolCall.objects.filter(pk=message_id).update(**changes)
            publish_message(self._task.pk, message_id)
            self._announce_worktree()

    def _announce_worktree(self) -> None:
        self._worktree_announced_at = time.monotonic()
        with db.write():
            publish_worktree(self._task.pk)


class _Block:
    """One message of streamed text."""

    def __init__(self, turn: Turn, role: Role) -> None:
        self.role, self.text = role, ""
        self._turn = turn
        self._message_id: int | None = None
        self._stored, self._due_at = "", 0.0

    def store_if_due(self) -> None:
        if time.monotonic() >= self._due_at:
            self.store()

    def store(self) -> None:
        if self.text == self._stored or not self.text.strip():
            return
        with db.write():
            if self._message_id is None:
                message = transcript.add(self._turn.task, self.role, self.text, turn=self._turn)
                self._message_id = message.pk
            else:
                Message.objects.filter(pk=self._message_id).update(text=storable(self.text))
                publish_message(self._turn.task_id, self._message_id)
        pause = max(TEXT_BATCH_SECONDS, len(self.text) / _CHARACTERS_PER_BATCH_SECOND)
        self._stored, self._due_at = self.text, time.monotonic() + pause


def _tool_text(text: str) -> str:
    return storable(clip(text, TOOL_TEXT_LIMIT))
