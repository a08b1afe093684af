"""The hooks by which we take part in the CLI's own decisions."""

from typing import Any

from claude_agent_sdk import HookMatcher


def for_turn() -> dict[Any, list[HookMatcher]]:
    return {
        "PreToolUse": [HookMatcher("Agent|Task", [_without_isolation])],
        "WorktreeCreate": [HookMatcher(hooks=[_make_no_worktree])],
    }


async def _without_isolation(call: Any, *_: Any) -> Any:
    """An isolated sub-agent would get a worktree and a branch inside the person's checkout."""
    if "isolation" not in call["tool_input"]:
        return {}
    arguments = {name: each for name, each in call["tool_input"].items() if name != "isolation"}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": arguments}}


async def _make_no_worktree(*_: Any) -> Any:
    """A sub-agent's definition can ask for one too. If this hook names no folder, that fails."""
    return {}
