"""One turn: start an app server, run the prompt in its thread, and close the server.

Each turn has a server of its own, because a server answers nothing else while it waits for an
approval.
"""

import asyncio
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import nullcontext, suppress
from dataclasses import dataclass

from openai_codex.errors import CodexError

from agents.bridge import endpoint
from agents.contract import Host, Image, Mode, TurnRequest
from agents.drivers.codex import threads
from agents.drivers.codex.approvals import Approvals
from agents.drivers.codex.commands import Messages
from agents.drivers.codex.server import AppServer, Json
from agents.drivers.codex.translator import Translator
from agents.events import FailureKind, Notice, Option, Question, SessionSaved, Spent, TurnFailed

_GOAL_CHANGED = "goal changed"  # posted by us, and not by the server
_GOAL_SECONDS = 5  # for Codex to start a goal's next turn


async def run(request: TurnRequest, host: Host) -> None:
    needs_bridge = request.session and request.session.notes.get(threads.LACKS_TOOLS)
    try:
        async with endpoint.serve(request, host) if needs_bridge else nullcontext() as bridge:
            await _Turn(request, host, bridge).run()
    except CodexError as error:
        raise TurnFailed(FailureKind.OTHER, str(error)) from error


@dataclass(frozen=True)
class _Incoming:
    method: str
    params: Json
    reply: Future[Json] | None = None


class _Turn:
    def __init__(self, request: TurnRequest, host: Host, bridge: endpoint.Bridge | None) -> None:
        self._request, self._host, self._bridge = request, host, bridge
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
        self._messages = Messages(self._server, request)
        self._started = asyncio.Event()
        self._open_questions: set[asyncio.Task[None]] = set()
        self._mode: Json = {}

    async def run(self) -> None:
        self._server.start()
        steering = asyncio.create_task(self._pass_on_interjections())
        try:
            self._in_thread(self._server.watch)
            self._in_thread(self._begin)
            await self._follow()
        except asyncio.CancelledError:
            if self._translator.turn_id and self._translator.is_busy:
                self._host.report(Spent())  # Codex never counts the request that was cut off
            raise
        finally:
            for each in (steering, *self._open_questions):
                each.cancel()
            self._over.set_result({})
            # A closed server ends its commands, and marks an unfinished turn as interrupted.
            await asyncio.to_thread(self._server.close)

    async def _follow(self) -> None:
        translator = self._translator
        while (is_awaited := translator.is_busy or self._open_questions) or translator.has_goal:
            try:
                incoming = await asyncio.wait_for(
                    self._inbox.get(), None if is_awaited else _GOAL_SECONDS
                )
            except TimeoutError:
                self._host.report(Notice("Its goal is not met, but Codex is not pursuing it now."))
                return
            if isinstance(incoming, Exception):
                raise incoming
            await self._handle(incoming)

    def _begin(self) -> None:
        request = self._request
        self._server.greet()
        session, settings = threads.open_thread(self._server, request, self._bridge)
        self._translator.session, self._translator.model = session, settings["model"]
        self._mode = {"mode": "plan" if request.mode is Mode.PLAN else "default"}
        self._mode["settings"] = settings
        if not (command := self._messages.call_for_command()):
            self._start_turn(request.prompt, request.typed, request.images)
            return
        if request.prompt:
            threads.add_message(self._server, session.id, "user", request.prompt)
        method, params = command
        self._server.call(
            "thread/settings/update", threadId=session.id, collaborationMode=self._mode
        )
        self._host.report(SessionSaved(session))
        self._server.call(method, threadId=session.id, **params)
        if method.startswith("thread/goal/"):  # which may start no turn
            self._post(_Incoming(_GOAL_CHANGED, params))

    def _start_turn(self, text: str, typed: str = "", images: Sequence[Image] = ()) -> None:
        """If one is running, the message joins it."""
        self._server.call(
            "turn/start",
            threadId=self._translator.session.id,
            input=self._messages.input(text, typed, images),
            collaborationMode=self._mode,
        )

    async def _handle(self, incoming: _Incoming) -> None:
        translator = self._translator
        if incoming.reply:
            incoming.reply.set_result(
                await self._approvals.answer(incoming.method, incoming.params)
            )
            while self._approvals.notes:  # a decision has no field for the person's note
                self._steer(self._approvals.notes.pop(0))
        elif incoming.method == _GOAL_CHANGED:
            translator.awaits_input = False
            translator.has_goal |= bool(incoming.params) and not translator.turn_id
            if not incoming.params:
                self._host.report(Notice("It has no goal now."))
        else:
            translator.read(incoming.method, incoming.params)
            if translator.turn_id:
                self._started.set()
            if asked := translator.questions:
                translator.questions = []
                self._open_questions.add(asking := asyncio.create_task(self._ask(asked)))
                asking.add_done_callback(self._open_questions.discard)

    async def _ask(self, asked: list[Json]) -> None:
        """Codex works on meanwhile. Our turn lasts until it has acted on the answer."""
        questions = [
            Question(each["title"], tuple(map(Option, each.get("options") or ()))) for each in asked
        ]
        replies = zip(questions, await self._host.ask(questions), strict=True)
        text = "\n\n".join(
            f"You asked: {each.text}\nThe answer: {reply}" for each, reply in replies
        )
        self._translator.awaits_input = True
        self._in_thread(lambda: self._start_turn(text))

    async def _pass_on_interjections(self) -> None:
        await self._started.wait()
        while True:
            sent = await self._host.next_interjection()
            self._steer(sent.text, sent.typed, sent.images, str(sent.message_id))

    def _steer(
        self, text: str, typed: str = "", images: Sequence[Image] = (), key: str | None = None
    ) -> None:
        ids = {"threadId": self._translator.session.id, "expectedTurnId": self._translator.turn_id}

        def steer() -> None:
            with suppress(CodexError):  # the turn has just ended
                message = self._messages.input(text, typed, images)
                self._server.call("turn/steer", **ids, input=message, clientUserMessageId=key)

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
