"""Turns the SDK's messages into events."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from claude_agent_sdk import (
    AssistantMessage,
    ConversationResetMessage,
    Message,
    RateLimitEvent,
    RateLimitInfo,
    ResultMessage,
    ServerToolResultBlock,
    ServerToolUseBlock,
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
    "server_error": FailureKind.SERVER_ERROR,
    "overloaded": FailureKind.SERVER_ERROR,
    "prompt_too_long": FailureKind.CONTEXT_FULL,
}
# The CLI itself would retry for three minutes. One retry lets it refresh its login.
_LOGIN_ATTEMPTS = 2
_CONNECTION_ATTEMPTS = 5
_SYNTHETIC = "<synthetic>"  # the model's name in what the CLI itself answers to a command
_NOTICES = (
    *("informational", "local_command_output", "model_consent_fallback", "model_fallback"),
    *("model_refusal_fallback", "model_refusal_no_fallback"),
)


class Translator:
    def __init__(self, request: TurnRequest, host: Host) -> None:
        self._request, self._report = request, host.report
        self._notes = request.session.notes if request.session else {}
        self._position = request.session.position if request.session else ""
        self._session_id = ""
        self._shown_calls: dict[str, str] = {}  # `ToolUse.peek` by call id
        self._model = self._api_error = ""
        self.context_tokens = 0
        self._uncounted: dict[
            str | None, Decimal
        ] = {}  # each request's cost, since the last result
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
                if message.tool_use_result is not None:
                    self._save(message)
            case RateLimitEvent(rate_limit_info=limit):
                self._read_limit(limit)
            case ConversationResetMessage():
                self._position, self._notes = "", {}
                self._report(events.Notice("The agent has started a new conversation."))
            case SystemMessage():
                self._read_system(message.subtype, message.data)
            case ResultMessage():
                self._count(message)
                self._check(message)

    def _read_limit(self, limit: RateLimitInfo) -> None:
        self._report(events.PlanUsed(usage.windows(limit)))
        if limit.raw.get("isUsingOverage"):
            news = "Your plan’s limit is reached, so this runs on paid extra usage."
            self._report(events.Notice(news))
        elif limit.status == "rejected" and limit.resets_at:
            self._resets_at = datetime.fromtimestamp(limit.resets_at, UTC)

    def _save(self, after: AssistantMessage | UserMessage | None = None) -> None:
        if after and after.uuid and not after.parent_tool_use_id:
            self._position = after.uuid
        self._report(events.SessionSaved(Session(self._session_id, self._notes, self._position)))

    def _accrue(self, message: AssistantMessage) -> None:
        if self._request.has_budget and message.usage and message.model != _SYNTHETIC:
            self._uncounted[message.message_id] = (
                usage.estimate(message.usage, message.model).cost or Decimal()
            )
            self._report(events.Accrued(sum(self._uncounted.values(), Decimal())))

    def _read_assistant(self, message: AssistantMessage) -> None:
        self._accrue(message)
        sub_agent = ""
        if message.parent_tool_use_id:
            sub_agent = self._shown_calls.get(message.parent_tool_use_id) or "Sub-agent"
        elif message.model != _SYNTHETIC:
            self._save(message)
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
                case ServerToolResultBlock():
                    self._report(
                        events.ToolFinished(block.tool_use_id, str(block.content.get("text", "")))
                    )
                case ToolUseBlock() | ServerToolUseBlock() if block.name not in _HIDDEN_TOOLS:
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
            self._session_id = data["session_id"]
            self._save()
            for server in data.get("mcp_servers", ()):
                if server["status"] in ("failed", "needs-auth"):
                    cause = "It needs a sign-in." if server["status"] == "needs-auth" else ""
                    self._report(events.broken_server(server["name"], cause))
        elif (data.get("prompt_submit_outcome") or {}).get("kind") == "blocked_by_hook":
            raise TurnFailed(FailureKind.BLOCKED, data["content"])
        elif subtype in _NOTICES:
            self._report(events.Notice(data.get("content") or subtype.replace("_", " ")))
        elif subtype == "hook_response" and data.get("outcome") == "error":
            news = f"The hook {data.get('hook_name')} failed. {data.get('stderr', '')}".strip()
            self._report(events.Notice(news, is_standing=True))
        elif subtype == "status" and data.get("status") == "compacting":
            self._report(events.Delayed("Condensing the conversation"))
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
            self._report(events.retrying(attempt))

    def _count(self, result: ResultMessage) -> None:
        if not result.model_usage:
            return
        self._uncounted.clear()
        self._report(usage.spent(result, self._notes.get("totals", {}), self._model))
        self._notes = {**self._notes, "totals": usage.totals_of(result)}
        self._session_id = result.session_id
        self._save()

    def _check(self, result: ResultMessage) -> None:
        # A failed request still has the subtype "success".
        if result.is_error:
            kind = _FAILURES.get(result.terminal_reason or "") or _FAILURES.get(self._api_error)
            detail = result.result or " ".join(result.errors or ()) or result.subtype
            raise TurnFailed(kind or FailureKind.OTHER, detail, self._resets_at)
