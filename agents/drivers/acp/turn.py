"""One turn: start the agent, open or resume its session, and prompt it."""

import asyncio
import base64
import hashlib
import uuid
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal

import acp
from acp.connection import Connection

from agents import tools, typed_text
from agents.bridge import endpoint
from agents.contract import Host, Mode, TurnRequest
from agents.drivers.acp import choices, process
from agents.drivers.acp.client import Client
from agents.drivers.acp.process import Json
from agents.events import FailureKind, PlanProposed, Session, SessionSaved, Spent, TurnFailed

_WAIT = "Do nothing yet, and reply only “Ready”. The person’s request is the next message."


async def run(request: TurnRequest, host: Host) -> None:
    client = Client(request, host)
    starting = process.start(
        request.account, request.directory, request.environment, client.handle, request.sandbox
    )
    async with endpoint.serve(request, host) as bridge, starting as (agent, capabilities):
        session_id, opened = await _open_session(agent, capabilities, request, bridge)
        await choices.apply(agent, session_id, opened, request)
        notes = dict(request.session.notes if request.session else {})
        digest = hashlib.sha256(request.instructions.encode()).hexdigest()
        is_new, notes["instructions"] = notes.get("instructions") != digest, digest
        prompts = _prompts(request, capabilities, with_instructions=is_new)
        host.report(SessionSaved(Session(session_id, dict(notes), position := str(uuid.uuid4()))))
        client.listening = True
        while prompts:
            answer = await _send(agent, session_id, prompts.pop(0))
            _count(answer, client, notes, host)
            host.report(SessionSaved(Session(session_id, dict(notes), position)))
            last_words = client.take_text()
            # ACP's answer to a permission request has no field for a note, so send it as a prompt.
            if client.denial_notes:
                prompts.insert(0, [_text(note) for note in client.denial_notes])
                client.denial_notes = []
    if answer["stopReason"] not in ("end_turn", "cancelled"):
        raise TurnFailed(FailureKind.OTHER, f"The agent stopped early: {answer['stopReason']}.")
    if request.mode is Mode.PLAN and last_words:
        host.report(PlanProposed(""))


async def _open_session(
    agent: Connection, capabilities: Json, request: TurnRequest, bridge: endpoint.Bridge
) -> tuple[str, Json]:
    server = {
        "name": tools.SERVER_NAME,
        "command": bridge.command[0],
        "args": list(bridge.command[1:]),
        "env": [{"name": name, "value": value} for name, value in bridge.environment.items()],
    }
    params = {"cwd": str(request.directory), "mcpServers": [server] if request.tools else []}
    if request.session is None:
        opened = await agent.send_request("session/new", params)
        return opened["sessionId"], opened
    resumes = (capabilities.get("sessionCapabilities") or {}).get("resume") is not None
    if not resumes and not capabilities.get("loadSession"):
        raise TurnFailed(FailureKind.SESSION_LOST, "This agent cannot resume a session.")
    try:
        method = "session/resume" if resumes else "session/load"
        opened = await agent.send_request(method, {**params, "sessionId": request.session.id})
    except acp.RequestError as error:
        if error.code == process.AUTH_REQUIRED:
            raise
        raise TurnFailed(FailureKind.SESSION_LOST, str(error)) from error
    await asyncio.sleep(0)  # let the handlers of the replayed history run first
    return request.session.id, opened or {}


def _prompts(
    request: TurnRequest, capabilities: Json, *, with_instructions: bool
) -> list[list[Json]]:
    if not typed_text.command_in(request.typed)[0]:
        return [_prompt(request, capabilities, with_instructions=with_instructions)]
    # A command must be a prompt's only text, so anything else goes in one before it.
    command = [_text(request.typed)]
    if not (request.prompt or request.images or (with_instructions and request.instructions)):
        return [command]
    first = replace(request, prompt=typed_text.joined(request.prompt, _WAIT), typed="")
    return [_prompt(first, capabilities, with_instructions=with_instructions), command]


def _prompt(request: TurnRequest, capabilities: Json, *, with_instructions: bool) -> list[Json]:
    blocks = []
    if with_instructions and request.instructions:  # the protocol has no system prompt
        blocks.append(_text(f"<instructions>\n{request.instructions}\n</instructions>\n\n"))
    if (capabilities.get("promptCapabilities") or {}).get("image"):
        for image in request.images:
            data = base64.b64encode(image.path.read_bytes()).decode()
            blocks.append({"type": "image", "mimeType": image.media_type, "data": data})
    links = [
        {"type": "resource_link", "name": path.name, "uri": path.as_uri()}
        for path in typed_text.mentioned_paths(request.directory, request.typed)
    ]
    # An agent would take a leading slash for a command, whoever wrote it.
    guard = "Message:\n" if request.prompt.lstrip().startswith("/") else ""
    return [*blocks, _text(guard + request.text), *links]


def _text(text: str) -> Json:
    return {"type": "text", "text": text}


async def _send(agent: Connection, session_id: str, prompt: list[Json]) -> Json:
    try:
        answer: Json = await agent.send_request(
            "session/prompt", {"sessionId": session_id, "prompt": prompt}
        )
    except asyncio.CancelledError:
        with suppress(Exception):
            await asyncio.wait_for(
                agent.send_notification("session/cancel", {"sessionId": session_id}), 0.2
            )
        raise
    await asyncio.sleep(0)  # let the handlers of the prompt's last updates run first
    return answer


def _count(answer: Json, client: Client, notes: Json, host: Host) -> None:
    """Report usage. ACP gives tokens per prompt, if at all, but cost as a session's total."""
    usage, cost = answer.get("usage") or {}, None
    if client.total_cost is not None:
        before = Decimal(notes.get("cost", "0"))
        cost = client.total_cost - before if client.total_cost >= before else client.total_cost
        notes["cost"] = str(client.total_cost)
    sent, cached = usage.get("inputTokens") or 0, usage.get("cachedReadTokens") or 0
    host.report(Spent(sent, cached, usage.get("outputTokens") or 0, cost))
