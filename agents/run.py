"""Runs one turn of any driver in a thread of its own, for a caller that stays synchronous."""

import asyncio
import itertools
import logging
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future, InvalidStateError
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from agents.contract import Driver, TurnRequest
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


RunEvent = AgentEvent | Asked | Ended


class AgentRun:
    """Hands each event to `deliver`, in order, and `Ended` last."""

    def __init__(
        self, driver: Driver, request: TurnRequest, deliver: Callable[[RunEvent], None]
    ) -> None:
        self._driver, self._request, self._deliver = driver, request, deliver
        self._stop: Future[None] = Future()
        self._answers: dict[int, Future[Any]] = {}
        self._ask_ids = itertools.count(1)

    def start(self) -> None:
        name = f"{self._driver.id}-driver"
        threading.Thread(target=lambda: asyncio.run(self._run()), name=name, daemon=True).start()

    def stop(self) -> None:
        with suppress(InvalidStateError):
            self._stop.set_result(None)

    def answer(self, ask_id: int, answer: Verdict | Sequence[str]) -> bool:
        """Whether the agent was still waiting for it."""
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
        except TurnFailed as error:
            failure = error
        except Exception as error:
            if not self._stop.done():
                logger.exception("The %s driver raised an error", self._driver.id)
            failure = TurnFailed(FailureKind.OTHER, f"{self._driver.label} failed: {error}")
        stop.cancel()
        self._deliver(Ended(failure))
