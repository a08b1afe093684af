"""Decides each tool call that the CLI does not allow by itself.

The CLI's own bypass mode is never used: it refuses to run as root, and would not let us ask
about an edit outside the worktree.
"""

import asyncio
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from claude_agent_sdk import (
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    ToolPermissionContext,
)

from agents import tool_use, tools
from agents.contract import Host, Mode, TurnRequest
from agents.drivers.claude import cli, confinement, tool_calls
from agents.events import Option, Permission, PlanProposed, Question

_FILE_READING_TOOLS = ("Read", "Glob", "Grep")
_READING_TOOLS = (*_FILE_READING_TOOLS, "WebFetch", "WebSearch")
_HOW_TO_ASK = f"If the task needs it, call {tools.RUN_OUTSIDE_SANDBOX}, which asks the person."


def rules_to_ask(request: TurnRequest) -> list[str]:
    """The "ask" rules that send calls to our callback even if the person's settings allow them."""
    rules = [*tool_calls.EDIT_TOOLS, *(_FILE_READING_TOOLS if request.sandbox else ())]
    if request.mode is not Mode.PLAN:
        return rules
    # In plan mode, ask about each allow rule. Asking about all of Bash would also catch the
    # read-only commands that the CLI allows by itself.
    files = [
        cli.config_folder() / "settings.json",
        *request.directory.glob(".claude/settings*.json"),
    ]
    for file in files:
        with suppress(OSError, ValueError, KeyError, TypeError):
            allowed = json.loads(file.read_text(encoding="utf-8-sig"))["permissions"]["allow"]
            rules += [rule for rule in map(str, allowed) if not rule.startswith(_READING_TOOLS)]
    return rules


class Permissions:
    def __init__(self, request: TurnRequest, host: Host) -> None:
        self._request, self._host = request, host
        self.notes = asyncio.Queue[str]()  # sent as messages: an approval has no field for a note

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
        if mode is Mode.PLAN:
            plans = cli.config_folder() / "plans"
            is_the_plan = name in tool_calls.EDIT_TOOLS and tool_use.is_inside(
                plans, str(directory / tool_calls.target_path(arguments))
            )
            if name in _READING_TOOLS or is_the_plan:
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
