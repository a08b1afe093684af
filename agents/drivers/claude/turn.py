"""One turn: start the CLI, send the prompt, read to the result, and let the CLI go."""

import asyncio
import json
import tempfile
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, ClaudeSDKError

from agents import guidance
from agents.contract import Host, Mode, TurnRequest
from agents.drivers.claude.permissions import Permissions
from agents.drivers.claude.translator import Translator
from agents.events import FailureKind, TurnFailed

_GUIDANCE_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", "AGENTS.md")
_DISALLOWED_TOOLS = [
    # These would move the agent out of the task's worktree.
    *("EnterWorktree", "ExitWorktree"),
    # These promise later turns from a CLI that ends with this one.
    *("CronCreate", "CronDelete", "CronList", "ScheduleWakeup"),
    # The person chooses the mode.
    "EnterPlanMode",
]
# With verbatim prompts, the CLI itself mentions plan mode only after the first tool call.
_PLAN_MODE = (
    "You are in plan mode: change nothing. Investigate, then present a plan with ExitPlanMode."
)
_INTERRUPT_SECONDS = 0.5


async def run(request: TurnRequest, host: Host) -> None:
    errors: deque[str] = deque(maxlen=20)
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as scratch:
        options = _options(request, host, Path(scratch), errors.append)
        try:
            async with ClaudeSDKClient(options) as client:
                await _converse(client, request, host)
        except ClaudeSDKError as error:
            detail = "\n".join(errors) or str(error)
            lost = "No conversation found" in f"{detail} {error}"
            raise TurnFailed(
                FailureKind.SESSION_LOST if lost else FailureKind.OTHER, detail
            ) from error


async def _converse(client: ClaudeSDKClient, request: TurnRequest, host: Host) -> None:
    translator = Translator(request, host)
    try:
        await client.query(request.prompt)
        async for message in client.receive_response():
            translator.read(message)
    except (asyncio.CancelledError, TurnFailed):
        # Left alone, the CLI would finish the turn before it noticed that we had gone.
        with suppress(Exception):
            await asyncio.wait_for(client.interrupt(), _INTERRUPT_SECONDS)
        raise
    if not translator.has_result:
        raise TurnFailed(FailureKind.OTHER, "Claude Code ended before the turn was over.")


def _options(
    request: TurnRequest, host: Host, scratch: Path, on_error: Callable[[str], None]
) -> ClaudeAgentOptions:
    instructions = request.instructions
    if not request.trusted:
        instructions = guidance.with_guidance(instructions, request.directory, _GUIDANCE_FILES)
    if request.mode is Mode.PLAN:
        instructions += f"\n\n{_PLAN_MODE}"
    # In a file, because an argument has a size limit and shows in the process list.
    instructions_file = scratch / "instructions.md"
    instructions_file.write_text(instructions, encoding="utf-8")
    return ClaudeAgentOptions(
        cwd=request.directory,
        env=dict(request.environment),
        resume=request.session.id if request.session else None,
        # Without snapshot=False, a resumed session keeps the instructions that it began with.
        system_prompt={"type": "preset", "preset": "claude_code", "snapshot": False},
        extra_args={"append-system-prompt-file": str(instructions_file)},
        setting_sources=["user", "project", "local"] if request.trusted else ["user"],
        # Otherwise a writing command in plan mode goes to a classifier and not to our callback.
        settings=json.dumps({"useAutoModeDuringPlan": False}),
        permission_mode="plan" if request.mode is Mode.PLAN else "default",
        can_use_tool=Permissions(request, host).decide,
        disallowed_tools=_DISALLOWED_TOOLS,
        # Otherwise a prompt that starts with / is a command, and @path inlines any file.
        verbatim_prompts=True,
        include_partial_messages=True,
        wait_for_background_agents=True,
        # With the default of 1 MiB, one edit of a large file kills the turn.
        max_buffer_size=256 * 2**20,
        stderr=on_error,
    )
