"""Converts Codex's thread items to the form of tool call that all drivers report."""

import shlex
from pathlib import Path

from agents import tool_use, tools
from agents.drivers.codex.server import Json
from agents.events import Todo, ToolFinished
from agents.tool_use import ToolKind, ToolUse
from orchestrator.core import patches


def describe(directory: Path, item: Json) -> ToolUse | None:
    match item["type"]:
        case "commandExecution":
            return command(item["command"])
        case "fileChange":
            return _file_change(directory, item["changes"])
        case "mcpToolCall" if item["server"] != tools.SERVER_NAME:
            return tool_use.other(f"{item['server']}: {item['tool']}", item.get("arguments"))
        case "dynamicToolCall" | "mcpToolCall":
            return tool_use.other(item["tool"], item.get("arguments"))
        case "webSearch":
            return tool_use.describe(ToolKind.WEB, "Search the web", item.get("query") or "")
        case "imageView":
            return tool_use.describe(
                ToolKind.READ, "Read", tool_use.shown_path(directory, item["path"])
            )
        case "imageGeneration":
            return tool_use.other("Make an image", item.get("savedPath") or "")
        case "sleep":
            return tool_use.other("Wait", "")
        case "subAgentActivity" if item["kind"] == "started":
            return tool_use.describe(
                ToolKind.AGENT, "Sub-agent", item["agentPath"].rpartition("/")[2]
            )
        case "collabAgentToolCall":
            return tool_use.describe(
                ToolKind.AGENT, "Sub-agent", item.get("prompt") or item["tool"]
            )
    return None


def command(line: str) -> ToolUse:
    """Codex reports `/bin/bash -lc 'the command'`; people want to read the command."""
    try:
        words = shlex.split(line)
    except ValueError:
        words = []
    is_wrapped = (
        len(words) == 3
        and words[1] in ("-c", "-lc")
        # Unwrap only system shells: a script named bash in the worktree must stay visible.
        and Path(words[0]).parent in (Path("/bin"), Path("/usr/bin"))
        and words[0].endswith("sh")
    )
    return tool_use.command(words[2] if is_wrapped else line)


def changed_paths(changes: list[Json]) -> list[str]:
    return [
        path for each in changes for path in (each["path"], each["kind"].get("move_path")) if path
    ]


def _file_change(directory: Path, changes: list[Json]) -> ToolUse:
    def name(change: Json) -> str:
        return " → ".join(tool_use.shown_path(directory, path) for path in changed_paths([change]))

    kinds = {change["kind"]["type"] for change in changes}
    title = "Write" if kinds == {"add"} else "Delete" if kinds == {"delete"} else "Edit"
    diff = "".join(
        (f"{name(change)}\n" if len(changes) > 1 else "") + _hunks(change) for change in changes
    )
    return tool_use.describe(ToolKind.EDIT, title, ", ".join(map(name, changes)), diff=diff)


def _hunks(change: Json) -> str:
    """For a new or deleted file, Codex gives its content in place of a diff."""
    match change["kind"]["type"]:
        case "add":
            return patches.whole_file(change["diff"], "+")
        case "delete":
            return patches.whole_file(change["diff"], "-")
    return str(change["diff"]).removesuffix("\n") + "\n"


def result(item: Json) -> ToolFinished:
    parts = (item.get("result") or {}).get("content") or item.get("contentItems") or []
    output = (
        item.get("aggregatedOutput")
        or (item.get("error") or {}).get("message")
        or "\n".join(part.get("text", f"[{part.get('type')}]") for part in parts)
    )
    if item.get("exitCode"):
        output = f"Exit code {item['exitCode']}\n{output}"
    failed = item.get("status") in ("failed", "declined") or item.get("success") is False
    return ToolFinished(item["id"], output, failed)


def todos(plan: list[Json]) -> tuple[Todo, ...]:
    return tuple(
        Todo(each["step"], each["status"].replace("inProgress", "in_progress")) for each in plan
    )
