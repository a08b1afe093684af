"""Turns the SDK's messages into events."""

from datetime import UTC, datetime
from typing import Any

from claude_agent_sdk import (
    AssistantMessage,
    Message,
    RateLimitEvent,
    ResultMessage,
    StreamEvent,
    SystemMessage,
    TextBlock,
    ThinkingBlock,
    ToolResultBlock,
    ToolUseBlock,
    UserMessage,
)

from agents import events, tools
from agents.contract import Host, TurnRequest
from agents.drivers.claude import tool_calls, usage
from agents.events import FailureKind, Session, TurnFailed

# These show as cards of their own, or are the CLI's bookkeeping.
_HIDDEN_TOOLS = (
    *("AskUserQuestion", "ExitPlanMode", "TodoWrite", "ToolSearch"),
    tool_calls.OUR_PREFIX + tools.ASK_USER.name,
)
_FAILURES = {
    "authentication_failed": FailureKind.LOGIN,
    "rate_limit": FailureKind.USAGE_LIMIT,
    "prompt_too_long": FailureKind.CONTEXT_FULL,
}
# The CLI itself would retry for three minutes. One retry lets it refresh its login.
_LOGIN_ATTEMPTS = 2
_CONNECTION_ATTEMPTS = 5


class Translator:
    def __init__(self, request: TurnRequest, host: Host) -> None:
        self._request, self._report = request, host.report
        self._notes = request.session.notes if request.session else {}
        self._shown_calls: dict[str, str] = {}  # `ToolUse.peek` by call id
        self._model = self._api_error = ""
        self.context_tokens = 0
        self._resets_at: datetime | None = None

    def read(self, message: Message) -> None:
        match message:
            case StreamEvent(parent_tool_use_id=None, event={"delta": {"text": text}}):
                self._report(events.TextDelta(text))
            case StreamEvent(parent_tool_use_id=None, event={"delta": {"thinking": text}}):
                self._report(events.TextDelta(text, thinking=True))
            case AssistantMessage(error=str(error)):
                self._api_error = error
            case AssistantMessage():
                self._read_assistant(message)
            case UserMessage(content=list()):
                self._read_tool_results(message)
            case RateLimitEvent(rate_limit_info=limit) if (
                limit.status == "rejected" and limit.resets_at
            ):
                self._resets_at = datetime.fromtimestamp(limit.resets_at, UTC)
            case SystemMessage():
                self._read_system(message.subtype, message.data)
            case ResultMessage():
                self._count(message)
                self._check(message)

    def _read_assistant(self, message: AssistantMessage) -> None:
        sub_agent = ""
        if message.parent_tool_use_id:
            sub_agent = self._shown_calls.get(message.parent_tool_use_id) or "Sub-agent"
        else:
            self._model = message.model
            self.context_tokens = usage.input_tokens(message.usage or {})
        for block in message.content:
            match block:
                case TextBlock(text=text):
                    self._report(
                        events.SubAgentSaid(sub_agent, text)
                        if sub_agent
                        else events.TextFinished(text)
                    )
                case ThinkingBlock(thinking=text) if not sub_agent:
                    self._report(events.TextFinished(text, thinking=True))
                case ToolUseBlock(name="TodoWrite", input={"todos": list(todos)}) if not sub_agent:
                    self._report(events.TodosChanged(tool_calls.todos(todos)))
                case ToolUseBlock() if block.name not in _HIDDEN_TOOLS:
                    use = tool_calls.describe(self._request.directory, block.name, block.input)
                    self._shown_calls[block.id] = use.peek
                    self._report(events.ToolStarted(block.id, use, sub_agent))

    def _read_tool_results(self, message: UserMessage) -> None:
        for block in message.content:
            if isinstance(block, ToolResultBlock) and block.tool_use_id in self._shown_calls:
                output = tool_calls.output_text(block.content)
                diff = tool_calls.applied_diff(message.tool_use_result)
                self._report(
                    events.ToolFinished(block.tool_use_id, output, bool(block.is_error), diff)
                )

    def _read_system(self, subtype: str, data: dict[str, Any]) -> None:
        if subtype == "init":
            if not self._request.model:
                self._notes = {"default_model": data["model"], **self._notes}
            self._report(events.SessionSaved(Session(data["session_id"], self._notes)))
        elif subtype == "compact_boundary":
            self._report(events.COMPACTED)
        elif subtype == "api_retry":
            attempt, status = data.get("attempt", 0), data.get("error_status")
            if status == 401 and attempt >= _LOGIN_ATTEMPTS:
                raise TurnFailed(FailureKind.LOGIN, "The model server did not accept the login.")
            if status is None and attempt >= _CONNECTION_ATTEMPTS:
                raise TurnFailed(FailureKind.UNREACHABLE, "No connection could be made.")
            if attempt == 1:
                self._report(events.RETRYING)

    def _count(self, result: ResultMessage) -> None:
        if not result.model_usage:
            return
        self._report(usage.spent(result, self._notes.get("totals", {}), self._model))
        self._notes = {**self._notes, "totals": usage.totals_of(result)}
        self._report(events.SessionSaved(Session(result.session_id, self._notes)))

    def _check(self, result: ResultMessage) -> None:
        # A failed request still has the subtype "success".
        if result.is_error:
            kind = _FAILURES.get(result.terminal_reason or "") or _FAILURES.get(self._api_error)
            detail = result.result or " ".join(result.errors or ()) or result.subtype
            raise TurnFailed(kind or FailureKind.OTHER, detail, self._resets_at)
