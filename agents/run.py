"""Runs one turn of any driver in a thread of its own, for a caller that stays synchronous."""

import asyncio
import itertools
import logging
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agents import tools
from agents.contract import Driver, Interjection, ToolResult, TurnRequest
from agents.events import AgentEvent, FailureKind, Permission, Question, TurnFailed, Verdict

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Asked:
    """The turn waits until `AgentRun.answer` is called with this id."""

    ask_id: int
    about: Permission | tuple[Question, ...]


@dataclass(frozen=True)
class Ended:
    failure: TurnFailed | None = None


@dataclass(frozen=True)
class Called:
    """A tool handler's work, which the consumer of the run's events performs in its own thread."""

    work: Callable[[], Any]
    outcome: Future[Any]

    def perform(self) -> None:
        if self.outcome.set_running_or_notify_cancel():
            try:
                self.outcome.set_result(self.work())
            except Exception as error:
                self.outcome.set_exception(error)


RunEvent = AgentEvent | Asked | Called | Ended


class AgentRun:
    """Hands each event to `deliver`, in order, and `Ended` last."""

    def __init__(
        self,
        driver: Driver,
        request: TurnRequest,
        deliver: Callable[[RunEvent], None],
        caller: int = 0,
    ) -> None:
        """`caller` is the id of the turn, which our tools receive with each call."""
        self._caller = caller
        self._loop = asyncio.new_event_loop()
        self._interjections: asyncio.Queue[Interjection] = asyncio.Queue()
        self._driver, self._request, self._deliver = driver, request, deliver
        self._stop: Future[None] = Future()
        self._answers: dict[int, Future[Any]] = {}
        self._ask_ids = itertools.count(1)

    def start(self) -> None:
        def run_loop() -> None:
            with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
                runner.run(self._run())

        threading.Thread(target=run_loop, name=f"{self._driver.id}-driver", daemon=True).start()

    def interject(self, interjection: Interjection) -> None:
        with suppress(RuntimeError):  # the turn is over
            self._loop.call_soon_threadsafe(self._interjections.put_nowait, interjection)

    def stop(self) -> None:
        with suppress(InvalidStateError):
            self._stop.set_result(None)

    def answer(self, ask_id: int, answer: Verdict | Sequence[str]) -> bool:
        """Answer an `Asked` event. Returns whether the agent was still waiting for the answer."""
        try:
            self._answers.pop(ask_id).set_result(answer)
        except (KeyError, InvalidStateError):
            return False
        return True

    def report(self, event: AgentEvent) -> None:
        self._deliver(event)

    async def ask(self, questions: Sequence[Question]) -> Sequence[str]:
        replies: Sequence[str] = await self._wait_for_person(tuple(questions))
        return replies

    async def request(self, permission: Permission) -> Verdict:
        verdict: Verdict = await self._wait_for_person(permission)
        return verdict

    async def call_tool(self, name: str, arguments: Mapping[str, Any]) -> ToolResult:
        call = tools.Call(self._caller, arguments, self, self._in_callers_thread)
        return await tools.call(self._request.tools, name, call)

    async def _in_callers_thread(self, work: Callable[[], Any]) -> Any:
        self._deliver(called := Called(work, Future()))
        return await asyncio.wrap_future(called.outcome)

    async def next_interjection(self) -> Interjection:
        return await self._interjections.get()

    async def _wait_for_person(self, about: Permission | tuple[Question, ...]) -> Any:
        ask_id = next(self._ask_ids)
        answer = self._answers[ask_id] = Future()
        self._deliver(Asked(ask_id, about))
        return await asyncio.wrap_future(answer)

    async def _run(self) -> None:
        turn = asyncio.create_task(self._driver.run_turn(self._request, self))
        stop = asyncio.wrap_future(self._stop)
        stop.add_done_callback(lambda _: turn.cancel())
        failure = None
        try:
            await turn
        except asyncio.CancelledError:
            pass
        except Exception as error:
            failure = self._failure_of(error)
        stop.cancel()
        self._deliver(Ended(failure))

    def _failure_of(self, error: Exception) -> TurnFailed:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        if isinstance(error, TurnFailed):
            return error
        if not self._stop.done():
            logger.error("The %s driver raised an error", self._driver.id, exc_info=error)
        return TurnFailed(FailureKind.OTHER, f"{self._driver.label} failed: {error}")
