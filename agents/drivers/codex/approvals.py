"""Answers the app server's requests: approvals, questions, and calls of our tools."""

from agents import elicitation, tool_use
from agents.contract import Host, Mode, TurnRequest
from agents.drivers.codex import tool_calls
from agents.drivers.codex.server import Json
from agents.events import Option, Permission, Question, Verdict

_LEAVES_THE_SANDBOX = "This runs with more access than the sandbox gives."
_WIDENS = "This gives more access for the rest of the turn."


class Approvals:
    def __init__(self, request: TurnRequest, host: Host, items: dict[str, Json]) -> None:
        self._request, self._host, self._items = request, host, items
        self.notes: list[str] = []

    async def answer(self, method: str, params: Json) -> Json:
        match method:
            case "item/commandExecution/requestApproval":
                use = tool_calls.command(params.get("command") or "")
                # In Auto-run, Codex asks only in order to leave its sandbox.
                is_leaving = self._request.mode is Mode.AUTO or params.get("additionalPermissions")
                reason = params.get("reason") or (_LEAVES_THE_SANDBOX if is_leaving else "")
                allowed = await self._decide(Permission(use, reason))
                return {"decision": "accept" if allowed else "decline"}
            case "item/fileChange/requestApproval":
                allowed = await self._decide(self._patch(params))
                return {"decision": "accept" if allowed else "decline"}
            case "item/permissions/requestApproval":
                use = tool_use.other("Widen the sandbox", params["permissions"])
                allowed = await self._decide(Permission(use, params.get("reason") or _WIDENS))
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
        if self._request.mode is Mode.PLAN:  # it may be to approve a call that changes something
            return {"action": "decline"}
        about = (params.get("message", ""), params.get("requestedSchema"), params.get("url"))
        return await elicitation.answer(self._host, params.get("serverName", "MCP"), *about)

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
