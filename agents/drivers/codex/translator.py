"""Turns the app server's notifications into events."""

from agents.contract import Host, TurnRequest
from agents.drivers.codex import tool_calls
from agents.drivers.codex.server import Json
from agents.events import (
    FailureKind,
    Notice,
    PlanProposed,
    TextDelta,
    TextFinished,
    ToolStarted,
    TurnFailed,
)

_FAILURES = {
    "unauthorized": FailureKind.LOGIN,
    "usageLimitExceeded": FailureKind.USAGE_LIMIT,
    "rateLimitExceeded": FailureKind.USAGE_LIMIT,
    "contextWindowExceeded": FailureKind.CONTEXT_FULL,
}
_STATUSES = {401: FailureKind.LOGIN, 429: FailureKind.USAGE_LIMIT}


class Translator:
    def __init__(self, request: TurnRequest, host: Host) -> None:
        self._directory, self._report = request.directory, host.report
        self._retrying = False
        self.open_items: dict[str, Json] = {}
        self.finished = False

    def read(self, method: str, params: Json) -> None:
        match method:
            case "item/agentMessage/delta":
                self._report(TextDelta(params["delta"]))
            case "item/reasoning/summaryTextDelta":
                self._report(TextDelta(params["delta"], thinking=True))
            case "item/started":
                self._start(params["item"])
            case "item/completed":
                self._complete(params["item"])
            case "error" if params.get("willRetry") and not self._retrying:
                self._retrying = True
                self._report(Notice("The model request failed. Trying again."))
            case "turn/completed":
                self.finished = True
                if params["turn"]["status"] != "completed":
                    raise _failure(
                        params["turn"].get("error") or {"message": "Codex gave up the turn."}
                    )

    def read_sub_agent(self, method: str, params: Json) -> None:
        """A sub-agent's tool calls show. Its text and the end of its turn are not this turn's."""
        if "item" in params and tool_calls.describe(self._directory, params["item"]):
            self.read(method, params)

    def _start(self, item: Json) -> None:
        if use := tool_calls.describe(self._directory, item):
            self.open_items[item["id"]] = item
            self._report(ToolStarted(item["id"], use))

    def _complete(self, item: Json) -> None:
        self._retrying = False
        match item["type"]:
            case "agentMessage":
                self._report(TextFinished(item["text"]))
            case "reasoning":
                self._report(TextFinished("\n\n".join(item.get("summary") or ()), thinking=True))
            case "plan":
                self._report(PlanProposed(item["text"]))
            case "contextCompaction":
                self._report(Notice("The agent condensed the conversation to make room."))
            case _:
                if item["id"] not in self.open_items:
                    self._start(item)
                if self.open_items.pop(item["id"], None):
                    self._report(tool_calls.result(item))


def _failure(error: Json) -> TurnFailed:
    """The cause is a name, or one name with an HTTP status under it."""
    cause = error.get("codexErrorInfo") or ""
    if isinstance(cause, dict):
        kind = _STATUSES.get(next(iter(cause.values())).get("httpStatusCode"))
    else:
        kind = _FAILURES.get(cause)
    return TurnFailed(kind or FailureKind.OTHER, error["message"])
