"""One turn: start the CLI, send the prompt, read until all its work is done, and close the CLI."""

import asyncio
import base64
import json
import tempfile
import uuid
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from claude_agent_sdk import (
    ClaudeSDKClient,
    ClaudeSDKError,
    Message,
    ResultMessage,
    SystemMessage,
    UserMessage,
)

from agents import elicitation, typed_text
from agents.contract import Host, Image, TurnRequest
from agents.drivers.claude import confinement, options
from agents.drivers.claude.permissions import Permissions
from agents.drivers.claude.translator import Translator
from agents.events import ContextFilled, FailureKind, MessageTaken, Notice, TurnFailed

BACKGROUND_SECONDS = 600
_WAKE_SECONDS = 3  # how long an idle CLI gets to react to a message or a finished command
_INTERRUPT_SECONDS = 0.6


async def run(request: TurnRequest, host: Host) -> None:
    errors: deque[str] = deque(maxlen=20)
    decider = Permissions(request, host)
    with (
        tempfile.TemporaryDirectory(prefix="orchestrator-") as scratch,
        confinement.variables(request) as confining,
    ):
        try:
            async with ClaudeSDKClient(
                options.for_turn(request, host, decider, Path(scratch), confining, errors.append)
            ) as client:
                decider.client = client
                await _Turn(client, request, host).run(decider.notes)
        except ClaudeSDKError as error:
            detail = "\n".join(errors) or str(error)
            lost = "No conversation found" in f"{detail} {error}"
            raise TurnFailed(
                FailureKind.SESSION_LOST if lost else FailureKind.OTHER, detail
            ) from error


class _Turn:
    """A turn can outlast its first result: background work and late messages each add another."""

    def __init__(self, client: ClaudeSDKClient, request: TurnRequest, host: Host) -> None:
        self._client, self._request, self._host = client, request, host
        self._translator = Translator(request, host)
        self._untaken: dict[str, int | None] = {}  # unacknowledged: our message id, if any, by UUID
        self._background: list[str] = []
        self._idle = self._awaiting_result = False

    async def run(self, notes: asyncio.Queue[str]) -> None:
        self._answer_elicitations()
        await self._begin()
        passing_on = (self._pass_on_interjections(), self._pass_on_notes(notes))
        steering = list(map(asyncio.create_task, passing_on))
        try:
            await self._follow()
            await self._report_context()
        finally:
            for each in steering:
                each.cancel()
            await self._interrupt_if_busy()

    def _answer_elicitations(self) -> None:
        """The SDK has no callback for an MCP server's own questions, and would cancel each."""
        query: Any = self._client._query
        handle_others = query._handle_control_request

        async def handle(message: dict[str, Any]) -> None:
            if (asked := message["request"])["subtype"] != "elicitation":
                await handle_others(message)
                return
            about = (asked["message"], asked.get("requested_schema"), asked.get("url"))
            result = await elicitation.answer(self._host, asked["mcp_server_name"], *about)
            reply = {"subtype": "success", "request_id": message["request_id"], "response": result}
            await query.transport.write(
                json.dumps({"type": "control_response", "response": reply}) + "\n"
            )

        query._handle_control_request = handle

    async def _begin(self) -> None:
        request, key = self._request, str(uuid.uuid4())
        # The CLI would read a mentioned file wherever it is, and outside the sandbox.
        outside = typed_text.mention_outside(request.directory, request.typed)
        if outside or not request.typed:
            await self._send(key, self._expanded(request.prompt, request.typed), request.images)
            return
        if request.prompt:  # a command must start its message, so this goes in one of its own
            await self._send(str(uuid.uuid4()), request.prompt, (), shouldQuery=False)
            self._untaken[key] = None
        await self._send(key, request.typed, request.images, client_composed=False)

    def _expanded(self, text: str, typed: str) -> str:
        files = typed_text.mentioned_files(self._request.directory, typed)
        return typed_text.joined(text, typed, files)

    async def _follow(self) -> None:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(None) as patience:
                async for message in self._client.receive_messages():
                    seconds = self._track(message)
                    self._translator.read(message)
                    if seconds == 0:
                        return
                    if seconds or not self._idle:
                        patience.reschedule(loop.time() + seconds if seconds else None)
        except TimeoutError:
            if self._background:
                self._host.report(
                    Notice(f"Ended, after waiting for it: {', '.join(self._background)}")
                )
            return
        raise TurnFailed(FailureKind.OTHER, "Claude Code ended before the turn was over.")

    def _track(self, message: Message) -> float | None:
        """Update the turn's state, and return the seconds to wait for the CLI to get busy again.

        0 means that the turn is over, and None that this message does not decide the wait.
        """
        match message:
            case UserMessage(uuid=str(echoed)) if echoed in self._untaken:
                if (message_id := self._untaken.pop(echoed)) is not None:
                    self._host.report(MessageTaken(message_id))
            case SystemMessage(subtype="init") | ResultMessage():
                self._awaiting_result = isinstance(message, SystemMessage)
            case SystemMessage(subtype="background_tasks_changed", data={"tasks": tasks}):
                self._background = [task.get("description", "") for task in tasks]
                if self._idle and not tasks:
                    return _WAKE_SECONDS
            case SystemMessage(subtype="session_state_changed", data={"state": state}):
                self._idle = state == "idle"
                if self._idle and self._background:
                    self._host.report(
                        Notice(f"Waiting for background work: {', '.join(self._background)}")
                    )
                    return BACKGROUND_SECONDS
                if self._idle:
                    return _WAKE_SECONDS if self._untaken or self._awaiting_result else 0
        return None

    async def _report_context(self) -> None:
        """Ask the CLI for its context limit: it compacts before the model's window is full."""
        # The public get_context_usage() would make some thirty requests to count tokens.
        asked = {"subtype": "get_context_usage", "detail": "summary"}
        with suppress(Exception):  # the turn has succeeded even if this request fails
            fill = await self._control(asked)
            self._host.report(ContextFilled(self._translator.context_tokens, fill["maxTokens"]))

    async def _interrupt_if_busy(self) -> None:
        """Without an interrupt, the CLI would finish the turn before noticing that we had left."""
        if self._idle:
            return
        with suppress(Exception):
            async with asyncio.timeout(_INTERRUPT_SECONDS):
                # After the public interrupt(), the CLI would still run a message sent mid-turn.
                await self._control({"subtype": "interrupt", "cancel_queued": True})
                if self._awaiting_result:
                    async for message in self._client.receive_response():
                        self._track(message)
                        self._translator.read(message)  # to record the turn's cost

    async def _control(self, request: dict[str, Any]) -> dict[str, Any]:
        assert self._client._query
        return dict(await self._client._query._send_control_request(request, timeout=5) or {})

    async def _pass_on_interjections(self) -> None:
        while True:
            interjection, key = await self._host.next_interjection(), str(uuid.uuid4())
            self._untaken[key] = interjection.message_id
            text = self._expanded(interjection.text, interjection.typed)
            await self._send(key, text, interjection.images)

    async def _pass_on_notes(self, notes: asyncio.Queue[str]) -> None:
        while True:
            note, key = await notes.get(), str(uuid.uuid4())
            self._untaken[key] = None
            await self._send(key, note, ())

    async def _send(self, key: str, text: str, images: Sequence[Image], **flags: bool) -> None:
        """Without `client_composed`, the CLI runs a message's /command and reads its @files."""

        async def one_message() -> AsyncIterator[dict[str, Any]]:
            content = (
                [*map(_image_block, images), {"type": "text", "text": text}] if images else text
            )
            message = {"role": "user", "content": content}
            yield {"type": "user", "uuid": key, "message": message, "client_composed": True} | flags

        await self._client.query(one_message())


def _image_block(image: Image) -> dict[str, Any]:
    data = base64.b64encode(image.path.read_bytes()).decode()
    return {
        "type": "image",
        "source": {"type": "base64", "media_type": image.media_type, "data": data},
    }
