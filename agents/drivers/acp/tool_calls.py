"""Converts ACP's tool calls to `ToolUse`, the form that all drivers report."""

import json
from pathlib import Path

from agents import tool_use
from agents.drivers.acp.process import Json
from agents.tool_use import ToolKind, ToolUse

CHANGING_KINDS = ("edit", "delete", "move")
READING_KINDS = ("read", "search", "fetch", "think")
_SIMPLE_KINDS = {
    "read": (ToolKind.READ, "Read"),
    "search": (ToolKind.SEARCH, "Search"),
    "fetch": (ToolKind.WEB, "Fetch"),
}


def paths(call: Json) -> list[str]:
    named = [*_parts(call, "diff"), *(call.get("locations") or ())]
    return list(dict.fromkeys(each["path"] for each in named))


def describe(directory: Path, call: Json) -> ToolUse:
    kind, title, arguments = call.get("kind", ""), call.get("title") or "Tool", call.get("rawInput")
    subject = (
        ", ".join(dict.fromkeys(tool_use.shown_path(directory, path) for path in paths(call)))
        or title
    )
    if kind == "execute":
        return tool_use.command(_command(call) or title)
    if kind in CHANGING_KINDS:
        diffs = _parts(call, "diff")
        diff = "".join(
            tool_use.diff_between(each.get("oldText") or "", each["newText"]) for each in diffs
        )
        is_new = diffs and not any(each.get("oldText") for each in diffs)
        return tool_use.describe(
            ToolKind.EDIT, "Write" if is_new else kind.capitalize(), subject, diff=diff
        )
    if kind in _SIMPLE_KINDS:
        return tool_use.describe(*_SIMPLE_KINDS[kind], subject)
    return tool_use.other(title, arguments)


def what_is_unsaid(call: Json) -> str:
    """A sentence for the card of a call that is known only by its title."""
    if call.get("kind") == "execute" and not _command(call):
        return "The agent does not give the exact command."
    if call.get("kind") in CHANGING_KINDS and not paths(call):
        return "The agent does not say which files this changes."
    return ""


def _command(call: Json) -> str:
    match call.get("rawInput"):
        case {"command": str(line)}:
            return line
    return ""


def output(call: Json) -> str:
    blocks = (each["content"] for each in _parts(call, "content"))
    text = "\n".join(block.get("text", f"[{block.get('type')}]") for block in blocks)
    raw = call.get("rawOutput") or ""
    return text or (raw if isinstance(raw, str) else json.dumps(raw, indent=2, ensure_ascii=False))


def _parts(call: Json, kind: str) -> list[Json]:
    return [each for each in call.get("content") or () if each.get("type") == kind]
