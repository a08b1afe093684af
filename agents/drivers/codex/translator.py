"""Turns the app server's notifications into events."""

from dataclasses import replace

from agents import events, pricing, tools
from agents.contract import Host, TurnRequest
from agents.drivers.codex import failures, limits, notices, tool_calls
from agents.drivers.codex.server import Json
from agents.events import Session

_COUNTS = ("inputTokens", "cachedInputTokens", "outputTokens")
_HOPELESS_ATTEMPTS = 2


class Translator:
    """Reads the turn's Codex thread, and those of its sub-agents, which share the server."""

    def __init__(self, request: TurnRequest, host: Host) -> None:
        self._directory, self._report = request.directory, host.report
        self._retries = self._hopeless_retries = 0
        self._sub_agents: dict[str, str] = {}
        self._busy_threads: set[str] = set()
        self.open_items: dict[str, Json] = {}
        self.session, self.model, self.turn_id = Session(""), "", ""
        self.has_goal = False  # if so, Codex starts one turn after another
        self.awaits_input = True  # whether Codex has yet to act on what we have sent
        self.questions: list[Json] = []  # asked without waiting, and not yet shown

    @property
    def is_busy(self) -> bool:
        return self.awaits_input or bool(self._busy_threads)

    def read(self, method: str, params: Json) -> None:
        thread = params.get("threadId", "")
        sub_agent = "" if thread == self.session.id else self._sub_agents.get(thread, "Sub-agent")
        if notice := notices.notice_of(method, params):
            self._report(notice)
        match method:
            case "account/rateLimits/updated":
                self._report(events.PlanUsed(limits.windows(params["rateLimits"])))
            case "turn/started":
                self._busy_threads.add(thread)
            case "turn/completed":
                self._busy_threads.discard(thread)
            case "item/started":
                self._start(params["item"], sub_agent)
            case "item/completed":
                self._complete(params["item"], sub_agent)
            case "thread/tokenUsage/updated" if thread in self._busy_threads:
                self._count(thread, params["tokenUsage"])
        if not sub_agent:
            self._read_own(method, params)

    def _read_own(self, method: str, params: Json) -> None:
        match method:
            case "turn/started":
                self.turn_id, self.awaits_input = params["turn"]["id"], False
            case "item/completed":
                self._save(params.get("turnId") or self.turn_id)
                item = params["item"]
                self.awaits_input &= item["type"] != "userMessage"
                if (client_id := item.get("clientId") or "").isdecimal():
                    self._report(events.MessageTaken(int(client_id)))
                self.questions += item.get("questions") or ()
            case "thread/goal/updated":
                self.has_goal = params["goal"]["status"] == "active"
            case "thread/goal/cleared":
                self.has_goal = False
            case "item/agentMessage/delta":
                self._report(events.TextDelta(params["delta"]))
            case "item/reasoning/summaryTextDelta":
                self._report(events.TextDelta(params["delta"], thinking=True))
            case "turn/plan/updated":
                self._report(events.TodosChanged(tool_calls.todos(params["plan"])))
            case "thread/tokenUsage/updated":
                usage = params["tokenUsage"]
                self._report(
                    events.ContextFilled(
                        usage["last"]["totalTokens"], usage.get("modelContextWindow")
                    )
                )
            case "error" if params.get("willRetry"):
                self._retry(params["error"])
            case "turn/completed" if params["turn"]["status"] != "completed":
                raise failures.failure(
                    params["turn"].get("error") or {"message": "Codex gave up the turn."}
                )

    def _save(self, position: str) -> None:
        if position != self.session.position:
            self.session = replace(self.session, position=position)
            self._report(events.SessionSaved(self.session))

    def _retry(self, error: Json) -> None:
        self._retries += 1
        self._hopeless_retries += failures.is_hopeless(error)
        if self._hopeless_retries >= _HOPELESS_ATTEMPTS:
            raise failures.failure(error)
        if self._retries == 1:
            self._report(events.RETRYING)
        self._report(events.retrying(self._retries))

    def _start(self, item: Json, sub_agent: str) -> None:
        if item["type"] == "subAgentActivity":
            self._sub_agents[item["agentThreadId"]] = item["agentPath"].rpartition("/")[2]
        is_ours = item.get("server", tools.SERVER_NAME) == tools.SERVER_NAME
        is_question = is_ours and item.get("tool") == tools.ASK_USER.name
        if not is_question and (use := tool_calls.describe(self._directory, item)):
            self.open_items[item["id"]] = item
            self._report(events.ToolStarted(item["id"], use, sub_agent))

    def _complete(self, item: Json, sub_agent: str) -> None:
        self._retries = self._hopeless_retries = 0
        match item["type"]:
            case "agentMessage" if sub_agent:
                self._report(events.SubAgentSaid(sub_agent, item["text"]))
            case "agentMessage" if item.get("questions"):
                pass  # its card says the same
            case "agentMessage":
                self._report(events.TextFinished(item["text"]))
            case "reasoning" if not sub_agent:
                self._report(
                    events.TextFinished("\n\n".join(item.get("summary") or ()), thinking=True)
                )
            case "plan" if not sub_agent:
                self._report(events.PlanProposed(item["text"]))
            case "contextCompaction" if not sub_agent:
                self._report(events.COMPACTED)
            case _:
                if item["id"] not in self.open_items:
                    self._start(item, sub_agent)
                if self.open_items.pop(item["id"], None):
                    self._report(tool_calls.result(item))

    def _count(self, thread: str, usage: Json) -> None:
        """Report new usage. Codex's totals span resumes, so the session stores the last ones."""
        totals = self.session.notes.get("totals", {})
        now, last = ([usage[part][name] for name in _COUNTS] for part in ("total", "last"))
        change = (
            [new - old for new, old in zip(now, totals[thread], strict=True)]
            if thread in totals
            else last
        )
        if any(change):
            self._report(pricing.estimate(self.model, *(change if min(change) >= 0 else last)))
        self.session = replace(
            self.session, notes={**self.session.notes, "totals": {**totals, thread: now}}
        )
        self._report(events.SessionSaved(self.session))
