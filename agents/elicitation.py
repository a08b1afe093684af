"""Puts an MCP server's own request to the person: a link to open, a form, or a yes or no."""

from collections.abc import Mapping
from typing import Any

from agents import tool_use
from agents.contract import Host
from agents.events import Option, Permission, Question

_DECLINE = Option("Decline", "Give this server no answer")
_NO_VALUE = Option("Leave it empty")


async def answer(
    host: Host, server: str, message: str, schema: Mapping[str, Any] | None, url: str | None
) -> dict[str, Any]:
    """The result, as MCP defines it."""
    fields = (schema or {}).get("properties") or {}
    if not fields:
        use = tool_use.other(f"{server}: {message}", {"link": url} if url else {})
        reason = "Open this link yourself, and allow this once you have done so." if url else ""
        verdict = await host.request(Permission(use, reason))
        return {"action": "accept", "content": {}} if verdict.allowed else {"action": "decline"}
    content, required = {}, (schema or {}).get("required") or ()
    for name, field in fields.items():
        options = (*map(Option, _choices(field)), *[_NO_VALUE] * (name not in required), _DECLINE)
        text = f"{server} asks: {message}\n{field.get('title') or field.get('description') or name}"
        while name not in content:
            [reply] = await host.ask([Question(text, options)])
            if reply == _DECLINE.label:
                return {"action": "decline"}
            if reply == _NO_VALUE.label:
                break
            try:
                content[name] = _value(field, reply)
            except (KeyError, ValueError):
                text = f"“{reply}” is not a valid {name}. {server} asks: {message}"
    return {"action": "accept", "content": content}


def _choices(field: Mapping[str, Any]) -> dict[str, Any]:
    """The values that a field allows, by their labels."""
    if field.get("type") == "boolean":
        return {"Yes": True, "No": False}
    titled = {str(each.get("title")): each.get("const") for each in field.get("oneOf", ())}
    return titled or {str(each): each for each in field.get("enum", ())}


def _value(field: Mapping[str, Any], reply: str) -> Any:
    if choices := _choices(field):
        return choices[reply]
    match field.get("type"):
        case "integer":
            return int(reply)
        case "number":
            return float(reply)
        case "array":
            return [part.strip() for part in reply.split(",")]
    return reply
