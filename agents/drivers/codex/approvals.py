"""Answers the app server's requests: approvals, questions, and calls of our tools."""

from agents import tool_use
from agents.contract import Host, Mode, TurnRequest
from agents.drivers.codex import tool_calls
from agents.drivers.codex.server import Json
from agents.events import Option, Permission, Question, Verdict


class Approvals:
    def __init__(self, request: TurnRequest, host: Host, items: dict[str, Json]) -> None:
        self._request, self._host, self._items = request, host, items
        self.notes: list[str] = []

    async def answer(self, method: str, params: Json) -> Json:
        match method:
            case "item/commandExecution/requestApproval":
                use = tool_calls.command(params.get("command") or "")
                allowed = await self._decide(Permission(use, params.get("reason") or ""))
                return {"decision": "accept" if allowed else "decline"}
            case "item/fileChange/requestApproval":
                allowed = await self._decide(self._patch(params))
                return {"decision": "accept" if allowed else "decline"}
            case "item/permissions/requestApproval":
                use = tool_use.other("Widen the sandbox", params["permissions"])
                allowed = await self._decide(Permission(use, params.get("reason") or ""))
                return {"permissions": params["permissions"] if allowed else {}, "scope": "turn"}
            case "mcpServer/elicitation/request":
                return await self._elicit(params)
            case "item/tool/requestUserInput":
                return await self._ask(params["questions"])
            case "item/tool/call":
                result = await self._host.call_tool(params["tool"], params["arguments"])
                content = [{"type": "inputText", "text": result.text}]
                return {"success": not result.failed, "contentItems": content}
        return {}

    async def _decide(self, permission: Permission) -> bool:
        planning = self._request.mode is Mode.PLAN
        verdict = Verdict(False) if planning else await self._host.request(permission)
        if verdict.note:
            self.notes.append(verdict.note)
        return verdict.allowed

    def _patch(self, params: Json) -> Permission:
        directory, item = self._request.directory, self._items[params["itemId"]]
        paths = tool_calls.changed_paths(item["changes"])
        refusals = (each for each in map(self._request.refusal_to_write, paths) if each[0])
        use = tool_calls.describe(directory, item)
        assert use
        return Permission(use, *next(refusals, (params.get("reason") or "", None)))

    async def _elicit(self, params: Json) -> Json:
        """Answer an MCP server's request to approve a call. Requests with a form are declined."""
        if (params.get("requestedSchema") or {}).get("properties"):
            return {"action": "decline"}
        use = tool_use.other(params.get("serverName", "MCP"), params.get("message", ""))
        allowed = await self._decide(Permission(use))
        return {"action": "accept", "content": {}} if allowed else {"action": "decline"}

    async def _ask(self, asked: list[Json]) -> Json:
        questions = [
            Question(
                each["question"],
                tuple(
                    Option(o["label"], o.get("description", "")) for o in each.get("options") or ()
                ),
            )
            for each in asked
        ]
        replies = zip(asked, await self._host.ask(questions), strict=True)
        return {"answers": {each["id"]: {"answers": [reply]} for each, reply in replies}}
