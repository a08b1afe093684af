"""Decides each tool call that the CLI does not allow by itself.

The CLI's own bypass mode is never used: it refuses to run as root, and would not let us ask
about an edit outside the worktree.
"""

import asyncio
import json
from contextlib import suppress
from typing import Any

from claude_agent_sdk import (
    PermissionResult,
    PermissionResultAllow,
    PermissionResultDeny,
    ToolPermissionContext,
)

from agents import tool_use
from agents.contract import Host, Mode, TurnRequest
from agents.drivers.claude import cli, tool_calls
from agents.events import Option, Permission, PlanProposed, Question

_READING_TOOLS = ("Read", "Glob", "Grep", "WebFetch", "WebSearch")


def rules_to_ask(request: TurnRequest) -> list[str]:
    """The "ask" rules that send calls to our callback even if the person's settings allow them."""
    rules = list(tool_calls.EDIT_TOOLS)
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
        outside = name in tool_calls.EDIT_TOOLS and not tool_use.is_inside(
            directory, tool_calls.target_path(arguments)
        )
        if mode is Mode.AUTO and not outside:
            return PermissionResultAllow()
        use = await asyncio.to_thread(tool_calls.to_approve, directory, name, arguments)
        reason = tool_use.OUTSIDE_THE_WORKTREE if outside else ""
        verdict = await self._host.request(Permission(use, reason))
        if verdict.allowed:
            if verdict.note:
                self.notes.put_nowait(verdict.note)
            return PermissionResultAllow()
        return PermissionResultDeny(message=f"The person denied this. {verdict.note}".strip())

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
