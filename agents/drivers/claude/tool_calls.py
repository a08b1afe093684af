"""Converts Claude's tool calls and results to the form that all drivers report."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from agents import tool_use, tools
from agents.events import Todo
from agents.tool_use import ToolKind, ToolUse

OUR_PREFIX = f"mcp__{tools.SERVER_NAME}__"
EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_MOST_COMPARED_BYTES = 2**20
_SIMPLE_TOOLS = {  # name: kind, title, the argument that is its subject
    "Glob": (ToolKind.SEARCH, "Find files", "pattern"),
    "Grep": (ToolKind.SEARCH, "Search", "pattern"),
    "WebFetch": (ToolKind.WEB, "Fetch", "url"),
    "WebSearch": (ToolKind.WEB, "Search the web", "query"),
    "Skill": (ToolKind.READ, "Use the skill", "skill"),
    "Agent": (ToolKind.AGENT, "Sub-agent", "description"),
    "Task": (ToolKind.AGENT, "Sub-agent", "description"),
}


def target_path(arguments: dict[str, Any]) -> str:
    return str(arguments.get("file_path") or arguments.get("notebook_path") or "")


def describe(directory: Path, name: str, arguments: dict[str, Any]) -> ToolUse:
    if name == "Bash":
        return tool_use.command(str(arguments.get("command", "")))
    if name in _SIMPLE_TOOLS:
        kind, title, subject = _SIMPLE_TOOLS[name]
        return tool_use.describe(kind, title, str(arguments.get(subject, "")))
    if name not in ("Read", *EDIT_TOOLS):
        return tool_use.other(
            name.removeprefix(OUR_PREFIX).removeprefix("mcp__").replace("__", ": "), arguments
        )
    path = tool_use.shown_path(directory, target_path(arguments))
    if name == "Read":
        return tool_use.describe(ToolKind.READ, "Read", path)
    title = "Write" if name == "Write" else "Edit"
    return tool_use.describe(ToolKind.EDIT, title, path, diff=_requested_diff(arguments))


def to_approve(directory: Path, name: str, arguments: dict[str, Any]) -> ToolUse:
    """Describe a call for its permission card, with a diff against the file's current content."""
    use = describe(directory, name, arguments)
    file = directory / use.detail
    if name not in ("Write", "Edit") or not os.path.isfile(file):  # noqa: PTH113 - never raises
        return use
    old, new = (str(arguments.get(key, "")) for key in ("old_string", "new_string"))
    is_everywhere = bool(arguments.get("replace_all"))
    title = "Overwrite" if name == "Write" else "Edit every match" if is_everywhere else use.title
    with suppress(OSError):
        if file.stat().st_size <= _MOST_COMPARED_BYTES:
            before = file.read_text(encoding="utf-8-sig", errors="replace")
            after = before.replace(old, new, -1 if is_everywhere else 1)
            after = str(arguments.get("content", "")) if name == "Write" else after
            return replace(use, title=title, diff=tool_use.diff_between(before, after) or use.diff)
    return replace(use, title=title)


def _requested_diff(arguments: dict[str, Any]) -> str:
    new = next(
        (arguments[key] for key in ("new_string", "content", "new_source") if key in arguments), ""
    )
    return tool_use.diff_between(str(arguments.get("old_string", "")), str(new))


def applied_diff(result: Any) -> str:
    hunks = result.get("structuredPatch") if isinstance(result, dict) else None
    return "".join(
        "@@ -{oldStart},{oldLines} +{newStart},{newLines} @@\n".format(**hunk)
        + "".join(f"{line}\n" for line in hunk["lines"])
        for hunk in hunks or ()
    )


def output_text(content: str | list[dict[str, Any]] | None) -> str:
    if not isinstance(content, list):
        return content or ""
    return "\n".join(str(part.get("text", f"[{part.get('type')}]")) for part in content)


def todos(listed: list[Any]) -> tuple[Todo, ...]:
    entries = (each for each in listed if isinstance(each, dict))
    return tuple(
        Todo(str(each.get("content", "")), each.get("status", "pending")) for each in entries
    )
