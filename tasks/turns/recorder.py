"""Stores what an agent reports as its turn runs."""

import math
import time
from collections.abc import Sequence
from dataclasses import asdict
from datetime import timedelta

from agents import events as agent
from agents import meters, spending, tools
from orchestrator.core import db, disk, events
from orchestrator.core.text import clip, first_line, storable, without_terminal_codes
from tasks import cards, transcript
from tasks.events import UsageChanged, channel, publish_message, publish_worktree
from tasks.models import TODO_MARKS, TOOL_TEXT_LIMIT, Message, Role, Task, ToolCall, ToolState, Turn
from tasks.turns.current_step import CurrentStep
from tasks.turns.text_blocks import TextBlock

MOST_TODOS = 200
SILENCE_SECONDS = 120
# A running command may write files without reporting them, so refresh the diff this often.
_WORKTREE_CHECK_SECONDS = 2
_DISK_CHECK_SECONDS = 2


class Recorder:
    def __init__(self, turn: Turn, in_prompt: Sequence[Message]) -> None:
        """`in_prompt` are the messages that this turn's prompt holds."""
        self._turn, self._task = turn, turn.task
        self._in_prompt = [message.pk for message in in_prompt]
        self._block, self._todos = TextBlock(turn), TextBlock(turn, Role.TODOS)
        self._step, self._todo_in_progress = CurrentStep(self._task.pk), ""
        self._running_tools: dict[str, int] = {}
        self._denied: list[str] = []  # the subjects of calls that have yet to report their end
        self._heard_at = time.monotonic()
        self._worktree_announced_at = time.monotonic()
        self._check_disk_at = time.monotonic() + _DISK_CHECK_SECONDS

    def record(self, event: agent.AgentEvent) -> None:
        self._heard_at = time.monotonic()
        if isinstance(event, agent.TextDelta | agent.TextFinished):
            self._step.end_delay()
        if not isinstance(event, agent.TextDelta):
            self._block.store()  # so that the text comes before this event in the transcript
        match event:
            case agent.TextDelta():
                self._block_for(event).text += event.text
            case agent.TextFinished():
                self._block_for(event).text = event.text
                self.end_block()
            case agent.SubAgentSaid():
                transcript.add(
                    self._task,
                    Role.ASSISTANT,
                    event.text,
                    turn=self._turn,
                    sub_agent=event.sub_agent,
                )
            case agent.ToolStarted():
                if not tools.writes_own_entry(event.use.title):
                    self._start_tool(event)
            case agent.ToolFinished():
                self._finish_tool(event)
            case agent.TodosChanged():
                self._todos.text = _todo_text(event.todos)
                self._todos.store()
                begun = (each.text for each in event.todos if each.state == "in_progress")
                self._todo_in_progress = next(begun, "")
                self._step.begin(self._todo_in_progress)
            case agent.PlanProposed():
                cards.open_card(self._turn, event)
            case agent.Notice():
                self._notice(event)
            case agent.Delayed():
                self._step.delay(event.reason)
            case agent.PlanUsed():
                meters.record(self._turn.agent, event.windows)
            case _:
                self._record_metadata(event)

    def _notice(self, event: agent.Notice) -> None:
        text = _tool_text(event.text)
        earlier = self._task.messages if event.is_standing else self._turn.messages
        if not earlier.filter(role=Role.NOTICE, text=text).exists():
            self.end_block()
            transcript.notice(self._task, text, turn=self._turn)

    def note_denial(self, subject: str) -> None:
        self._denied.append(_tool_text(subject))

    def _record_metadata(self, event: agent.AgentEvent) -> None:
        task = Task.objects.filter(pk=self._task.pk)
        with db.write():
            match event:
                case agent.SessionSaved():
                    task.update(session=asdict(event.session))
                    Message.objects.filter(pk__in=self._in_prompt).update(awaits_delivery=False)
                case agent.MessageTaken():
                    taken = self._task.messages.filter(pk=event.message_id)
                    taken.update(awaits_delivery=False, turn=self._turn)
                case agent.Spent():
                    spending.add(turn := Turn.objects.filter(pk=self._turn.pk), event)
                    turn.update(accrued_cost=0)
                case agent.Accrued():
                    Turn.objects.filter(pk=self._turn.pk).update(accrued_cost=event.cost)
                case agent.ContextFilled():
                    task.update(context_tokens=event.tokens, context_window=event.window or 0)
                    events.publish(UsageChanged(self._task.pk, channel(self._task.pk)))

    def tick(self, *, is_parked: bool) -> None:
        """Do the periodic work that is due. Call this after each event, and often in between."""
        self._block.store_if_due()
        if is_parked or self._running_tools:
            self._heard_at = time.monotonic()
        elif time.monotonic() > self._heard_at + SILENCE_SECONDS:
            self._step.delay("No word from the model", timedelta(seconds=SILENCE_SECONDS))
        self._step.store_if_due()
        quiet_for = time.monotonic() - self._worktree_announced_at
        if self._running_tools and not is_parked and quiet_for > _WORKTREE_CHECK_SECONDS:
            self._announce_worktree()
        if time.monotonic() > self._check_disk_at:
            self._warn_once_of_a_full_disk()

    def _warn_once_of_a_full_disk(self) -> None:
        """Only warn: the database has space in reserve, and the agent may be able to free some."""
        self._check_disk_at = time.monotonic() + _DISK_CHECK_SECONDS
        if disk.is_full():
            self._check_disk_at = math.inf
            news = "The disk is full, so the agent cannot save files. Free some space."
            transcript.notice(self._task, news, turn=self._turn)

    def end_block(self) -> None:
        self._block.store()
        self._block = TextBlock(self._turn)

    def _block_for(self, event: agent.TextDelta | agent.TextFinished) -> TextBlock:
        role = Role.THINKING if event.thinking else Role.ASSISTANT
        if role != self._block.role:
            self._block.store()
            self._block = TextBlock(self._turn, role)
        return self._block

    def _start_tool(self, event: agent.ToolStarted) -> None:
        use = event.use
        texts = {
            name: _tool_text(getattr(use, name)) for name in ("title", "peek", "detail", "diff")
        }
        summary = f"{texts['title']} {texts['peek']}"
        self._step.begin(summary)
        with db.write():
            if message_id := self._running_tools.get(event.call_id):
                Message.objects.filter(pk=message_id).update(text=summary)
                publish_message(self._task.pk, message_id)
            else:
                message = transcript.add(
                    self._task, Role.TOOL, summary, turn=self._turn, sub_agent=event.sub_agent
                )
                message_id = self._running_tools[event.call_id] = message.pk
            ToolCall(message_id=message_id, kind=use.kind, **texts).save()

    def _finish_tool(self, event: agent.ToolFinished) -> None:
        if (message_id := self._running_tools.pop(event.call_id, None)) is None:
            return
        if not self._running_tools:
            self._step.begin(self._todo_in_progress)
        state = ToolState.FAILED if event.failed else ToolState.OK
        if event.failed and (
            call := ToolCall.objects.filter(pk=message_id, detail__in=self._denied).first()
        ):
            self._denied.remove(call.detail)
            state = ToolState.DENIED
        changes = {
            "state": state,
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


def _tool_text(text: str) -> str:
    return storable(clip(text, TOOL_TEXT_LIMIT))


def _todo_text(todos: Sequence[agent.Todo]) -> str:
    lines = [
        f"{TODO_MARKS.get(todo.state, '[ ]')} {first_line(' '.join(todo.text.split()), 2000)}"
        for todo in todos[:MOST_TODOS]
    ]
    if more := len(todos) - len(lines):
        lines.append(f"{TODO_MARKS['pending']} … and {more:,} more")
    return "\n".join(lines)
