"""Tells an agent about its sandbox, and lets it ask for a command that needs more."""

import asyncio
from collections.abc import Callable
from functools import partial
from pathlib import Path

from agents import tool_use, tools
from agents.contract import Mode
from agents.events import Permission
from agents.tools import Call, Tool
from orchestrator.core import shell_command
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import current_owner
from orchestrator.core.sandbox import denials
from orchestrator.core.sandbox.policy import Access, Policy
from tasks.models import Task
from tasks.places import Place
from tasks.tools import turn_of
from worktrees import confinement

_COMMAND_SECONDS = 30 * 60


def paragraph(task: Task) -> str:
    if not confinement.is_confined(task.project):
        return ""
    return (
        "Your commands and file tools run in a sandbox. You can write in the worktree, in $TMPDIR "
        "(use that, not /tmp) and in package caches, and use git on your own branch. Everything "
        "else is read-only, the repository's settings and other branches included. Keys, logins "
        "and Docker are hidden. So “Read-only file system” or “Permission denied” is usually the "
        f"sandbox. If the task needs such a command, call {tools.RUN_OUTSIDE_SANDBOX}, which asks "
        "the person. Do not look for another way around it."
    )


def _wanted(call: Call) -> tuple[Access, Path] | None:
    if not (named := call.arguments.get("path", "").strip()).startswith(("/", "~/")):
        return None
    return Access(call.arguments.get("access", "write")), tool_use.locate(Path("/"), named)


def _policy_if_enough(call: Call) -> Policy | None:
    """The task's policy, if it now allows the path that the command needs."""
    policy, wanted = confinement.policy_for(turn_of(call).task.checkout), _wanted(call)
    return policy if policy and wanted and policy.permits(*wanted) else None


def _prepare(call: Call) -> tuple[Permission | None, bool]:
    """What to ask the person, if anything, and whether the command stays in the sandbox."""
    task, use = turn_of(call).task, tool_use.command(call.arguments["command"])
    if task.permission_mode == Mode.PLAN:
        raise Refusal("read_only", "Plan mode runs nothing outside the sandbox.")
    if not (policy := confinement.policy_for(task.checkout)):
        raise Refusal("no_sandbox", "This task has no sandbox. Run the command as usual.")
    if (wanted := _wanted(call)) and policy.permits(*wanted):
        return Permission(use) if task.permission_mode == Mode.ASK else None, True
    denial = denials.of(policy, *wanted) if wanted else denials.Denial()
    return Permission(use, call.arguments["reason"], denial), False


def _command(call: Call, stays_inside: bool, output: list[str]) -> Callable[[], int | None]:
    task, owner = turn_of(call).task, current_owner.get()
    assert owner
    policy = confinement.policy_for(task.checkout) if stays_inside else _policy_if_enough(call)
    return partial(
        shell_command.run,
        *(call.arguments["command"], task.checkout.folder, Place.of(task).environment()),
        owner=owner,
        policy=policy,
        seconds=_COMMAND_SECONDS,
        show=partial(output.__setitem__, 0),
    )


async def _run(call: Call) -> str:
    permission, stays_inside = await call.in_callers_thread(lambda: _prepare(call))
    if permission and not (verdict := await call.host.request(permission)).allowed:
        raise Refusal("denied", f"The person denied this. {verdict.note}".strip())
    output = [""]
    command = await call.in_callers_thread(lambda: _command(call, stays_inside, output))
    if (status := await asyncio.to_thread(command)) != 0:
        ending = "did not finish in time" if status is None else f"exited with status {status}"
        raise Refusal("command_failed", f"The command {ending}.\n{output[0]}")
    return output[0] or "The command succeeded."


RUN_OUTSIDE_SANDBOX = Tool(
    tools.spec(
        tools.RUN_OUTSIDE_SANDBOX,
        "Run a shell command in the worktree that the sandbox refused, once the person agrees. "
        "If one path is the cause, give it: the person can then allow that path for the project. "
        "Your own commands get it from your next turn, and until then this tool runs commands "
        "that need it without asking again.",
        ["command", "reason"],
        command={"type": "string", "minLength": 1, "maxLength": 10_000},
        reason={"type": "string", "minLength": 1, "maxLength": 1000},
        path={"type": "string", "maxLength": 4096, "description": "An absolute path."},
        access={"enum": ["read", "write"], "description": "What it needs of that path."},
    ),
    _run,
)
