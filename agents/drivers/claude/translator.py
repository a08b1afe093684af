"""Turns the SDK's messages into events."""

from claude_agent_sdk import (
    AssistantMessage,
    Message,
    ResultMessage,
    StreamEvent,
    SystemMessage,
    TextBlock,
    ThinkingBlock,
    ToolResultBlock,
    ToolUseBlock,
    UserMessage,
)

from agents.contract import Host, TurnRequest
from agents.drivers.claude import tool_calls
from agents.events import (
    FailureKind,
    Notice,
    Session,
    SessionSaved,
    TextDelta,
    TextFinished,
    ToolFinished,
    ToolStarted,
    TurnFailed,
)

# These show as cards of their own, or are the CLI's bookkeeping.
_HIDDEN_TOOLS = ("AskUserQuestion", "ExitPlanMode", "ToolSearch")
_FAILURES = {
    "authentication_failed": FailureKind.LOGIN,
    "rate_limit": FailureKind.USAGE_LIMIT,
    "prompt_too_long": FailureKind.CONTEXT_FULL,
}


class Translator:
    def __init__(self, request: TurnRequest, host: Host) -> None:
        self._request, self._report = request, host.report
        self._shown_calls: set[str] = set()
        self._api_error = ""
        self.has_result = False

    def read(self, message: Message) -> None:
        match message:
            case StreamEvent(parent_tool_use_id=None, event={"delta": {"text": text}}):
                self._report(TextDelta(text))
            case StreamEvent(parent_tool_use_id=None, event={"delta": {"thinking": text}}):
                self._report(TextDelta(text, thinking=True))
            case AssistantMessage(error=str(error)):
                self._api_error = error
            case AssistantMessage():
                self._read_assistant(message)
            case UserMessage(content=list()):
                self._read_results(message)
            case SystemMessage():
                self._read_system(message)
            case ResultMessage():
                self._read_result(message)

    def _read_assistant(self, message: AssistantMessage) -> None:
        for block in message.content:
            match block:
                case TextBlock(text=text):
                    self._report(TextFinished(text))
                case ThinkingBlock(thinking=text):
                    self._report(TextFinished(text, thinking=True))
                case ToolUseBlock() if block.name not in _HIDDEN_TOOLS:
                    self._shown_calls.add(block.id)
                    use = tool_calls.describe(self._request.directory, block.name, block.input)
                    self._report(ToolStarted(block.id, use))

    def _read_results(self, message: UserMessage) -> None:
        for block in message.content:
            if isinstance(block, ToolResultBlock) and block.tool_use_id in self._shown_calls:
                output = tool_calls.output_text(block.content)
                diff = tool_calls.applied_diff(message.tool_use_result)
                self._report(ToolFinished(block.tool_use_id, output, bool(block.is_error), diff))

    def _read_system(self, message: SystemMessage) -> None:
        data = message.data
        if message.subtype == "init":
            self._report(SessionSaved(Session(data["session_id"])))
        elif message.subtype == "compact_boundary":
            self._report(Notice("The agent condensed the conversation to make room."))
        elif message.subtype == "api_retry" and data.get("attempt") == 1:
            self._report(Notice("The model request failed. Trying again."))
        elif message.subtype == "api_retry" and data.get("error_status") == 401:
            # One retry lets the CLI refresh its login. It would go on for three minutes.
            raise TurnFailed(FailureKind.LOGIN, "The model server did not accept the login.")

    def _read_result(self, result: ResultMessage) -> None:
        self.has_result = True
        # A failed request still has the subtype "success".
        if result.is_error:
            kind = _FAILURES.get(result.terminal_reason or "") or _FAILURES.get(self._api_error)
            detail = result.result or " ".join(result.errors or ()) or result.subtype
            raise TurnFailed(kind or FailureKind.OTHER, detail)
