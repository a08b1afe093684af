"""Claude's tool calls and results in the normalised form."""

import difflib
from pathlib import Path
from typing import Any

from agents import tool_use
from agents.tool_use import ToolKind, ToolUse
from orchestrator.core import patches

EDIT_TOOLS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_SIMPLE_TOOLS = {  # name: kind, title, the argument that is its subject
    "Glob": (ToolKind.SEARCH, "Find files", "pattern"),
    "Grep": (ToolKind.SEARCH, "Search", "pattern"),
    "WebFetch": (ToolKind.WEB, "Fetch", "url"),
    "WebSearch": (ToolKind.WEB, "Search the web", "query"),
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
        return tool_use.other(name.removeprefix("mcp__").replace("__", ": "), arguments)
    path = tool_use.shown_path(directory, target_path(arguments))
    if name == "Read":
        return tool_use.describe(ToolKind.READ, "Read", path)
    title = "Write" if name == "Write" else "Edit"
    return tool_use.describe(ToolKind.EDIT, title, path, diff=_requested_diff(arguments))


def _requested_diff(arguments: dict[str, Any]) -> str:
    if "old_string" not in arguments:
        return patches.whole_file(
            str(arguments.get("content", arguments.get("new_source", ""))), "+"
        )
    old, new = (str(arguments.get(key, "")).split("\n") for key in ("old_string", "new_string"))
    return "\n".join(list(difflib.unified_diff(old, new, lineterm=""))[2:])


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
