"""How the CLI is started for a turn."""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

from claude_agent_sdk import ClaudeAgentOptions, SdkMcpTool, create_sdk_mcp_server
from claude_agent_sdk.types import EffortLevel

from agents import guidance, tools
from agents.contract import Host, Mode, ToolSpec, TurnRequest
from agents.drivers.claude import cli, hooks, permissions
from agents.drivers.claude.permissions import Permissions

_GUIDANCE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
_MORE_GUIDANCE = ("CLAUDE.local.md", ".claude/rules/**/*.md")
_DISALLOWED_TOOLS = [
    # These would move the agent out of the task's worktree.
    *("EnterWorktree", "ExitWorktree"),
    # These schedule later turns, but the CLI process ends with this turn.
    *("CronCreate", "CronDelete", "CronList", "ScheduleWakeup"),
    # The person chooses the mode.
    "EnterPlanMode",
]
_SWITCHES = {
    "CLAUDE_CODE_EMIT_SESSION_STATE_EVENTS": "1",
    # Use TodoWrite, which sends the whole to-do list with each call, and not the task tools.
    "CLAUDE_CODE_ENABLE_TODO_TOOLS": "1",
    "CLAUDE_CODE_ENABLE_TASKS": "0",
}
_BACKGROUND = (
    "Your turn stays open while a background command runs, so stop any that you no longer need."
)
# With verbatim prompts, the CLI itself mentions plan mode only after the first tool call.
_PLAN_MODE = (
    "You are in plan mode: change nothing. Investigate, then present a plan with ExitPlanMode."
)


def for_turn(
    request: TurnRequest,
    host: Host,
    decider: Permissions,
    scratch: Path,
    confining: dict[str, str],
    on_error: Callable[[str], None],
) -> ClaudeAgentOptions:
    # The instructions go in a file: an argument has a size limit and shows in the process list.
    instructions_file = scratch / "instructions.md"
    instructions_file.write_text(_instructions(request), encoding="utf-8")
    # Each turn has its own MCP server, because sessions that share one block each other's calls.
    ours = create_sdk_mcp_server(
        tools.SERVER_NAME, tools=[_mount(spec, host) for spec in request.tools]
    )
    options = ClaudeAgentOptions(
        cwd=request.directory,
        add_dirs=list(request.also_readable),
        env={**_SWITCHES, **cli.environment(request.account), **request.environment, **confining},
        model=request.model or _default_model(request),
        effort=cast(EffortLevel, request.reasoning) or None,
        resume=request.session.id if request.session else None,
        # Without snapshot=False, a resumed session keeps the instructions that it began with.
        system_prompt={"type": "preset", "preset": "claude_code", "snapshot": False},
        extra_args={
            "append-system-prompt-file": str(instructions_file),
            "replay-user-messages": None,
        },
        setting_sources=cli.setting_sources(request.trusted),
        # Otherwise a writing command in plan mode goes to a classifier and not to our callback.
        settings=json.dumps(
            {
                "useAutoModeDuringPlan": False,
                "permissions": {"ask": permissions.rules_to_ask(request)},
                # These outrank a settings file that the agent could edit. Sandboxes do not nest.
                **({"env": confining, "sandbox": {"enabled": False}} if confining else {}),
            }
        ),
        permission_mode="plan" if request.mode is Mode.PLAN else "default",
        can_use_tool=decider.decide,
        disallowed_tools=_DISALLOWED_TOOLS,
        mcp_servers={tools.SERVER_NAME: ours} if request.tools else {},
        hooks=hooks.for_turn(),
        include_partial_messages=True,
        forward_subagent_text=True,
        # With the default of 1 MiB, one edit of a large file kills the turn.
        max_buffer_size=256 * 2**20,
        stderr=on_error,
    )
    return _read_only(options) if request.one_shot else options


def _default_model(request: TurnRequest) -> str | None:
    """Name the default model on a resume, or the session would keep the last chosen model."""
    if not request.session:
        return None
    named = cli.settings_values(request.directory, request.trusted, "model")
    return os.environ.get("ANTHROPIC_MODEL") or next(named, None) or "default"


def _read_only(options: ClaudeAgentOptions) -> ClaudeAgentOptions:
    return replace(
        options,
        tools=["Read", "Glob", "Grep"],
        strict_mcp_config=True,
        settings=json.dumps({"disableAllHooks": True}),
        extra_args={**options.extra_args, "no-session-persistence": None},
    )


def _instructions(request: TurnRequest) -> str:
    instructions = request.instructions
    if not request.trusted:
        instructions = guidance.with_guidance(
            instructions, request.directory, _GUIDANCE_FILES, _MORE_GUIDANCE
        )
    return f"{instructions}\n\n{_PLAN_MODE if request.mode is Mode.PLAN else _BACKGROUND}"


def _mount(spec: ToolSpec, host: Host) -> SdkMcpTool[Any]:
    async def handle(arguments: dict[str, Any]) -> dict[str, Any]:
        result = await host.call_tool(spec.name, arguments)
        return {"content": [{"type": "text", "text": result.text}], "is_error": result.failed}

    return SdkMcpTool(spec.name, spec.description, dict(spec.schema), handle)
