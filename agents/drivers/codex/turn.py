"""One turn: start an app server, run the prompt in its thread, and close the server.

Each turn has a server of its own, because a server answers nothing else while it waits for an
approval.
"""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from dataclasses import dataclass

from openai_codex.errors import CodexError

from agents.contract import Host, Image, Mode, TurnRequest
from agents.drivers.codex import threads
from agents.drivers.codex.approvals import Approvals
from agents.drivers.codex.server import AppServer, Json
from agents.drivers.codex.translator import Translator
from agents.events import FailureKind, TurnFailed


async def run(request: TurnRequest, host: Host) -> None:
    try:
        await _Turn(request, host).run()
    except CodexError as error:
        raise TurnFailed(FailureKind.OTHER, str(error)) from error


@dataclass(frozen=True)
class _Incoming:
    method: str
    params: Json
    reply: Future[Json] | None = None


class _Turn:
    def __init__(self, request: TurnRequest, host: Host) -> None:
        self._request, self._host = request, host
        self._loop = asyncio.get_running_loop()
        self._inbox: asyncio.Queue[_Incoming | Exception] = asyncio.Queue()
        self._over: Future[Json] = Future()
        self._translator = Translator(request, host)
        self._approvals = Approvals(request, host, self._translator.open_items)
        temporary = {"TMPDIR": str(request.sandbox.temporary)} if request.sandbox else {}
        environment = {**request.environment, **temporary}
        self._server = AppServer(
            request.account, request.directory, environment, self._on_request, self._on_notice
        )
        self._started = asyncio.Event()

    async def run(self) -> None:
        self._server.start()
        steering = asyncio.create_task(self._pass_on_interjections())
        try:
            self._in_thread(self._server.watch)
            self._in_thread(self._begin)
            while not self._translator.finished:
                incoming = await self._inbox.get()
                if isinstance(incoming, Exception):
                    raise incoming
                await self._handle(incoming)
        finally:
            steering.cancel()
            self._over.set_result({})
            # A closed server ends its commands, and marks an unfinished turn as interrupted.
            await asyncio.to_thread(self._server.close)

    def _begin(self) -> None:
        request = self._request
        self._server.greet()
        session, settings = threads.open_thread(self._server, request)
        self._translator.session, self._translator.model = session, settings["model"]
        mode = "plan" if request.mode is Mode.PLAN else "default"
        self._server.call(
            "turn/start",
            threadId=session.id,
            input=_input(request.prompt, request.images),
            collaborationMode={"mode": mode, "settings": settings},
        )

    async def _handle(self, incoming: _Incoming) -> None:
        if incoming.reply:
            incoming.reply.set_result(
                await self._approvals.answer(incoming.method, incoming.params)
            )
            while self._approvals.notes:  # a decision has no field for the person's note
                self._steer(input=_input(self._approvals.notes.pop(0)))
        else:
            self._translator.read(incoming.method, incoming.params)
            if self._translator.turn_id:
                self._started.set()

    async def _pass_on_interjections(self) -> None:
        await self._started.wait()
        while True:
            sent = await self._host.next_interjection()
            self._steer(
                input=_input(sent.text, sent.images), clientUserMessageId=str(sent.message_id)
            )

    def _steer(self, **params: object) -> None:
        ids = {"threadId": self._translator.session.id, "expectedTurnId": self._translator.turn_id}

        def steer() -> None:
            with suppress(CodexError):  # the turn has just ended
                self._server.call("turn/steer", **ids, **params)

        self._in_thread(steer)

    def _in_thread(self, blocking_call: Callable[[], object]) -> None:
        """Make a call without waiting for it; if it fails, so does the turn."""

        def call() -> None:
            try:
                blocking_call()
            except Exception as error:
                self._post(error)

        threading.Thread(target=call, daemon=True).start()

    def _post(self, item: _Incoming | Exception) -> None:
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._inbox.put_nowait, item)

    def _on_notice(self, method: str, params: Json) -> None:
        self._post(_Incoming(method, params))

    def _on_request(self, method: str, params: Json) -> Json:
        reply: Future[Json] = Future()
        self._post(_Incoming(method, params, reply))
        settled, _ = wait([reply, self._over], return_when=FIRST_COMPLETED)
        return settled.pop().result()


def _input(text: str, images: Sequence[Image] = ()) -> list[Json]:
    attached = [{"type": "localImage", "path": str(image.path)} for image in images]
    return [*attached, {"type": "text", "text": text}]
