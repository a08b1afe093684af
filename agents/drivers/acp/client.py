"""Our side of the conversation: takes the agent's updates, and answers its requests."""

import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any

import acp

from agents import events, tool_use, tools
from agents.contract import Host, Mode, TurnRequest
from agents.drivers.acp import tool_calls
from agents.drivers.acp.process import Json
from agents.events import Permission, Verdict


class Client:
    def __init__(self, request: TurnRequest, host: Host) -> None:
        self._request, self._host = request, host
        self._calls: dict[str, Json] = {}
        self._text, self._thinking = "", False
        self.listening = False  # a session that is being loaded replays its history first
        self.total_cost: Decimal | None = None
        self.denial_notes: list[str] = []

    async def handle(self, method: str, params: Any, is_notification: bool) -> Json | None:
        if method == "session/request_permission":
            return await self._answer(params["toolCall"], params["options"])
        if not is_notification:
            raise acp.RequestError.method_not_found(method)
        if method == "quota/status_update":
            self._host.report(events.PlanUsed(tuple(_windows(params["pools"]))))
        if method == "session/update" and self.listening:
            self._read(params["update"])
        return None

    def take_text(self) -> str:
        """Finish the current text block and return it, unless it is thinking. ACP marks no end."""
        text, self._text = self._text, ""
        if text:
            self._host.report(events.TextFinished(text, self._thinking))
        return "" if self._thinking else text

    def _read(self, update: Json) -> None:
        match update:
            case {
                "sessionUpdate": "agent_message_chunk" | "agent_thought_chunk" as kind,
                "content": {"text": text},
            }:
                if (thinking := kind == "agent_thought_chunk") != self._thinking:
                    self.take_text()
                self._text, self._thinking = self._text + text, thinking
                self._host.report(events.TextDelta(text, thinking))
            case {"sessionUpdate": "tool_call" | "tool_call_update"}:
                self._update_call(update)
            case {"sessionUpdate": "notice", "title": title}:
                self.take_text()
                self._host.report(
                    events.Notice(f"{title} {update.get('description') or ''}".strip())
                )
            case {"sessionUpdate": "compaction_update", "status": "completed"}:
                self._host.report(events.COMPACTED)
            case {"sessionUpdate": "plan", "entries": entries} | {
                "sessionUpdate": "plan_update",
                "plan": {"entries": entries},
            }:
                todos = tuple(events.Todo(each["content"], each["status"]) for each in entries)
                self._host.report(events.TodosChanged(todos))
            case {"sessionUpdate": "usage_update", "used": used, "size": size}:
                self._host.report(events.ContextFilled(used, size))
                if (cost := update.get("cost") or {}).get("currency") == "USD":
                    self.total_cost = Decimal(f"{cost['amount']:.6f}")

    def _update_call(self, update: Json) -> Json:
        call_id = update["toolCallId"]
        if call_id not in self._calls:
            self.take_text()
        call = self._calls.setdefault(call_id, {"firstTitle": update.get("title") or ""})
        call.update({name: value for name, value in update.items() if value is not None})
        if tools.ASK_USER.name in call["firstTitle"] and _is_ours(call):
            return call  # a question is shown as a card, not as a tool call
        use = tool_calls.describe(self._request.directory, call)
        # The last update replaces a call's diff with its output. Keep showing the diff.
        if use != (shown := call.get("shown")) and not (shown and shown.diff and not use.diff):
            call["shown"] = use
            self._host.report(events.ToolStarted(call_id, use))
        if update.get("status") in ("completed", "failed"):
            failed = update["status"] == "failed"
            self._host.report(events.ToolFinished(call_id, tool_calls.output(call), failed))
        return call

    async def _answer(self, asked: Json, options: list[Json]) -> Json:
        verdict = await self._decide(self._update_call(asked))
        if verdict.note:
            self.denial_notes.append(verdict.note)
        offered = {option["kind"]: option["optionId"] for option in reversed(options)}
        for scope in ("once", "always"):
            if chosen := offered.get(f"{'allow' if verdict.allowed else 'reject'}_{scope}"):
                return {"outcome": {"outcome": "selected", "optionId": chosen}}
        return {"outcome": {"outcome": "cancelled"}}

    async def _decide(self, call: Json) -> Verdict:
        directory, mode, kind = self._request.directory, self._request.mode, call.get("kind")
        if _is_ours(call):
            return Verdict(True)
        if mode is Mode.PLAN:
            return Verdict(kind in tool_calls.READING_KINDS)
        inside = all(tool_use.is_inside(directory, path) for path in tool_calls.paths(call))
        # Some agents ask about a folder outside before they say what they will do in it.
        outside = not inside and kind not in (*tool_calls.READING_KINDS, "execute")
        # In a sandbox, the system refuses what is outside, whatever the person would answer.
        outside &= not self._request.sandbox
        if mode is Mode.AUTO and not outside:
            return Verdict(True)
        reason = tool_use.OUTSIDE_THE_WORKTREE if outside else tool_calls.what_is_unsaid(call)
        return await self._host.request(Permission(tool_calls.describe(directory, call), reason))


def _is_ours(call: Json) -> bool:
    """Whether the call is to one of our tools. Agents title MCP calls in different formats."""
    server, tool = tools.SERVER_NAME, "|".join(each.spec.name for each in tools.REGISTRY)
    forms = rf"(tool:\s*)?(mcp[\W_]+)?{server}[\W_]+({tool})\b|({tool}) \({server}\b"
    return bool(re.match(forms, call["firstTitle"], re.I)) and call.get("kind") in (None, "other")


def _windows(pools: list[Json]) -> Iterator[events.PlanWindow]:
    for meter in (each for pool in pools for each in pool.get("meters") or ()):
        if (used := meter.get("usedPercent")) is not None:
            resets_at = meter.get("resetsAt") and datetime.fromisoformat(meter["resetsAt"])
            yield events.PlanWindow(meter.get("label") or meter["meterId"], used, resets_at)
