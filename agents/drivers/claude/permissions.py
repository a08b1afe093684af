"""Decides each tool call that the CLI does not allow by itself.

The CLI's own bypass mode is never used: it refuses to run as root, and would not let us ask
about an edit outside the worktree.
"""

import asyncio
import re
from pathlib import Path
from typing import Any

from claude_agent_sdk import (
    ClaudeSDKClient,
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    ToolPermissionContext,
)

from agents import shell_words, tool_use, tools
from agents.contract import Host, Mode, TurnRequest
from agents.drivers.claude import cli, confinement, tool_calls
from agents.events import Option, Permission, PlanProposed, Question

_FILE_READING_TOOLS = ("Read", "Glob", "Grep")
_READING_TOOLS = (*_FILE_READING_TOOLS, "WebFetch", "WebSearch", "Skill")
_HOW_TO_ASK = f"If the task needs it, call {tools.RUN_OUTSIDE_SANDBOX}, which asks the person."


def rules_to_ask(request: TurnRequest) -> list[str]:
    """The "ask" rules that send calls to our callback even if the person's settings allow them."""
    rules = [*tool_calls.EDIT_TOOLS, *(_FILE_READING_TOOLS if request.sandbox else ())]
    if request.mode is not Mode.PLAN:
        return rules
    # In plan mode, ask about each allow rule. Asking about all of Bash would also catch the
    # read-only commands that the CLI allows by itself.
    for allowed in cli.settings_values(request.directory, request.trusted, "permissions", "allow"):
        rules += [rule for rule in map(str, allowed or ()) if not rule.startswith(_READING_TOOLS)]
    return rules


class Permissions:
    def __init__(self, request: TurnRequest, host: Host) -> None:
        self._request, self._host = request, host
        self.notes = asyncio.Queue[str]()  # sent as messages: an approval has no field for a note
        self.client: ClaudeSDKClient | None = None

    async def decide(
        self, name: str, arguments: dict[str, Any], context: ToolPermissionContext
    ) -> PermissionResult:
        directory, mode = self._request.directory, self._request.mode
        if self._request.one_shot:
            return PermissionResultDeny(message="This job may only read its own folder.")
        if name.startswith(tool_calls.OUR_PREFIX):
            return PermissionResultAllow()
        if name in _FILE_READING_TOOLS and self._request.sandbox:
            if hidden := confinement.hidden_from(self._request, name, arguments):
                return PermissionResultDeny(message=f"The sandbox hides {hidden}. {_HOW_TO_ASK}")
            if self._is_own(confinement.read_by(self._request, name, arguments)):
                return PermissionResultAllow()
        if self._request.sandbox and arguments.get("dangerouslyDisableSandbox"):
            return PermissionResultDeny(message=f"That option has no effect here. {_HOW_TO_ASK}")
        if name == "AskUserQuestion":
            return await self._ask(arguments)
        if name == "ExitPlanMode":
            self._host.report(PlanProposed(str(arguments.get("plan", ""))))
            return PermissionResultDeny(
                message="The plan is now with the person. End your turn; their decision will "
                "be the next message."
            )
        if name in tool_calls.EDIT_TOOLS and self._is_a_note(tool_calls.target_path(arguments)):
            return PermissionResultAllow()
        if mode is Mode.PLAN:
            if await self._only_reads(name, arguments):
                return PermissionResultAllow()
            return PermissionResultDeny(message="Plan mode is read-only. Propose a plan instead.")
        reason, denial = "", None
        if name in tool_calls.EDIT_TOOLS:
            reason, denial = self._request.refusal_to_write(tool_calls.target_path(arguments))
        if mode is Mode.AUTO and not reason:
            return PermissionResultAllow()
        use = await asyncio.to_thread(tool_calls.to_approve, directory, name, arguments)
        verdict = await self._host.request(Permission(use, reason, denial))
        if verdict.allowed:
            if verdict.note:
                self.notes.put_nowait(verdict.note)
            return PermissionResultAllow()
        return PermissionResultDeny(message=f"The person denied this. {verdict.note}".strip())

    def _is_a_note(self, path: str) -> bool:
        """Whether it is one of the CLI's memories or, in plan mode, its plans."""
        file, own = tool_use.locate(self._request.directory, path), cli.config_folder().resolve()
        if not file.is_relative_to(own):
            return False
        match file.relative_to(own).parts:
            case ["plans", _, *_]:
                return self._request.mode is Mode.PLAN
            case ["projects", _, "memory", _, *_] | ["agent-memory", _, *_]:
                return file.suffix == ".md"
        return False

    async def _only_reads(self, name: str, arguments: dict[str, Any]) -> bool:
        if name == "Bash":
            return shell_words.only_reads(str(arguments.get("command", "")))
        if not (name.startswith("mcp__") and self.client):
            return name in _READING_TOOLS
        return any(
            name == re.sub(r"[^\w-]", "_", f"mcp__{server['name']}__{tool['name']}")
            for server in (await self.client.get_mcp_status())["mcpServers"]
            for tool in server.get("tools", ())
            if tool.get("annotations", {}).get("readOnly")
        )

    def _is_own(self, path: Path) -> bool:
        own = (self._request.directory, *self._request.also_readable)
        return any(tool_use.is_inside(folder, str(path)) for folder in own)

    async def _ask(self, arguments: dict[str, Any]) -> PermissionResult:
        questions = [
            Question(
                asked["question"],
                tuple(
                    Option(each["label"], each.get("description", "")) for each in asked["options"]
                ),
                multiple=bool(asked.get("multiSelect")),
            )
            for asked in arguments["questions"]
        ]
        replies = await self._host.ask(questions)
        answers = {question.text: reply for question, reply in zip(questions, replies, strict=True)}
        return PermissionResultAllow(updated_input={**arguments, "answers": answers})
