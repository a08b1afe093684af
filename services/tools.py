"""Lets an agent put a server in its task's Preview tab."""

import asyncio
import time
from contextlib import suppress
from urllib.parse import urlsplit

from django.conf import settings

from agents import tool_use, tools
from agents.contract import Mode
from agents.events import Permission
from agents.tools import Call, Tool
from orchestrator.core.errors import BadInput, Refusal
from services import actions, log
from services.models import PROJECT_COMMANDS, Service, ServiceState
from tasks.models import Task
from tasks.places import Place
from tasks.tools import turn_of

_START_SECONDS = 3  # most servers that fail do so at once
_WHY_IT_ASKS = "Orchestrator would keep this running after the turn."


def port_paragraph(task: Task) -> str:
    if not settings.SERVICES:
        return ""
    return (
        f"Port {task.port} is this task's own. Whatever you start ends with your turn, so to leave "
        "a server running for the person to try, call expose_service."
    )


def _command_to_approve(call: Call) -> str:
    """The command to ask the person about. Empty if there is none, or the mode allows any."""
    task, name = turn_of(call).task, call.arguments["name"]
    if name in PROJECT_COMMANDS.keys() - {"dev"}:
        raise BadInput("invalid", f"The name {name} is taken. Choose another.")
    if not (command := _command(task, call)):
        return ""
    if task.permission_mode == Mode.PLAN:
        raise Refusal("read_only", "Plan mode runs no server.")
    return command if task.permission_mode == Mode.ASK else ""


def _command(task: Task, call: Call) -> str:
    given = str(call.arguments.get("command", "")).strip()
    if given or "port" in call.arguments:
        return given
    if not task.project.dev_command:
        raise BadInput("invalid", "This project has no dev command. Give a command, or a port.")
    return task.project.dev_command


def _register(call: Call) -> Service:
    task, port = turn_of(call).task, call.arguments.get("port")
    command = _command(task, call)
    if not command and task.turns.filter(worker__is_extra=True).exists():
        message = "Previews run on another machine than you do, so give a command, not a port."
        raise Refusal("other_machine", message)
    with suppress(FileNotFoundError):
        if port == urlsplit(settings.HOME.address_file.read_text()).port:
            raise Refusal("own_port", "That is Orchestrator's own port.")
    return actions.expose(Place.of(task), call.arguments["name"], command, port)


def _is_starting(service: Service) -> bool:
    if not (row := Service.objects.filter(pk=service.pk).first()):
        return False
    if row.state in (ServiceState.EXITED, ServiceState.FAILED):
        message = f"It did not keep running. {row.error or row.status}\n{log.tail(row.log_file)}"
        raise Refusal("service_failed", message.strip())
    return row.is_live and not row.listening_on


async def _expose(call: Call) -> str:
    if command := await call.in_callers_thread(lambda: _command_to_approve(call)):
        verdict = await call.host.request(Permission(tool_use.command(command), _WHY_IT_ASKS))
        if not verdict.allowed:
            raise Refusal("denied", f"The person denied this. {verdict.note}".strip())
    service = await call.in_callers_thread(lambda: _register(call))
    deadline = time.monotonic() + _START_SECONDS
    while await call.in_callers_thread(lambda: _is_starting(service)):
        if time.monotonic() > deadline:
            break
        await asyncio.sleep(0.1)
    lasts = (
        "It keeps running after your turn."
        if service.command
        else "If you started it, it ends with your turn."
    )
    return (
        f"It is in the person's Preview tab, so give them no link. Its port is {service.port}. "
        f"{lasts}"
    )


EXPOSE_SERVICE = Tool(
    tools.spec(
        "expose_service",
        "Show the person a running server. Give a command, which Orchestrator runs in the worktree "
        "with $PORT set and keeps running; or only a name, for the project's dev command; or the "
        "port of a server that is already listening on localhost.",
        ["name"],
        name={"type": "string", "pattern": "^[a-z0-9]([a-z0-9-]{0,22}[a-z0-9])?$"},
        command={"type": "string", "maxLength": 10_000},
        port={"type": "integer", "minimum": 1024, "maximum": 65535},
    ),
    _expose,
    is_for=lambda _: settings.SERVICES,
)
