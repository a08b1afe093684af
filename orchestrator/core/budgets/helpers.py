"""Runs a function in a helper process. Helpers start when needed, and end when idle or bloated."""

import logging
import pickle
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from math import inf
from pathlib import Path
from typing import Any, TypeVar

import psutil

from orchestrator.core.processes import UNREADABLE

Result = TypeVar("Result")

SHARED_SECONDS = 1.5  # for all the texts of one page, or of one batch of a stream
_LEAST_SECONDS = 0.01  # for each text once that budget is spent; an ordinary one needs less
_ANSWER_SECONDS = 15  # for a helper that its own timer has failed to interrupt
_MOST_KEPT_BYTES = 48 * 2**20
_IDLE_SECONDS = 5
_LAST_ONE_IDLE_SECONDS = 600  # starting one would slow the next page

# Pages and streams have separate slots, so that pages can never make a stream wait for a helper.
_PAGE_PLACES, _STREAM_PLACES = threading.Semaphore(3), threading.Semaphore(4)

logger = logging.getLogger(__name__)


@dataclass
class _Budget:
    seconds: float
    places: threading.Semaphore


_budget: ContextVar[_Budget | None] = ContextVar("budget", default=None)


@contextmanager
def shared_budget(*, for_stream: bool = False) -> Iterator[None]:
    """Calls in this block share `SHARED_SECONDS`, which bounds the cost of many slow texts."""
    token = _budget.set(_Budget(SHARED_SECONDS, _STREAM_PLACES if for_stream else _PAGE_PLACES))
    try:
        yield
    finally:
        _budget.reset(token)


@contextmanager
def granted(seconds: float) -> Iterator[float]:
    """Yield `seconds`, capped by the shared budget, then charge the block's wall time to it."""
    budget, began = _budget.get() or _Budget(inf, _PAGE_PLACES), time.monotonic()
    yield min(seconds, max(budget.seconds, _LEAST_SECONDS))
    budget.seconds -= time.monotonic() - began


def run(function: Callable[..., Result], *arguments: object) -> Result | None:
    """Call `function` in a helper. Returns None on any failure, so the caller can fall back.

    `function` sets its own `time_limit`, and its module must load without Django's settings.
    """
    result: Result | None
    with budget.places if (budget := _budget.get()) else _PAGE_PLACES:
        try:
            result, fault = _pool.call(function, arguments)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            result, fault = None, repr(error)
    if fault:
        logger.warning("A helper process failed in %s: %s", function.__name__, fault)
    return result


class _Helper:
    def __init__(self) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-P", str(Path(__file__).with_name("helper_main.py"))],
                cwd="/",
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
            )
            ours.settimeout(_ANSWER_SECONDS)
            self._channel = ours.makefile("rwb")
        self.used_at = time.monotonic()

    def call(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        pickle.dump((function, arguments), self._channel)
        self._channel.flush()
        answer, self.used_at = pickle.load(self._channel), time.monotonic()
        return answer

    def is_worth_keeping(self) -> bool:
        """Python seldom gives memory back, so a helper that has grown large is replaced."""
        with suppress(*UNREADABLE):
            if self._process.poll() is None:
                return psutil.Process(self._process.pid).memory_info().rss <= _MOST_KEPT_BYTES
        return False

    def end(self) -> None:
        self._process.kill()
        with suppress(OSError):
            self._channel.close()
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(timeout=1)


class _Pool:
    def __init__(self) -> None:
        self._idle: list[_Helper] = []  # the one that was used last comes last
        self._lock = threading.Lock()
        self._is_tidying = False

    def call(self, function: Callable[..., Any], arguments: tuple[object, ...]) -> Any:
        helper = self._take()
        try:
            answer = helper.call(function, arguments)
        except BaseException:
            helper.end()
            raise
        self._put_back(helper)
        return answer

    def _take(self) -> _Helper:
        with self._lock:
            while self._idle:
                if (helper := self._idle.pop()).is_worth_keeping():
                    return helper
                helper.end()
        return _Helper()

    def _put_back(self, helper: _Helper) -> None:
        with self._lock:
            self._idle.append(helper)
            if not self._is_tidying:
                threading.Thread(target=self._tidy, name="helpers", daemon=True).start()
                self._is_tidying = True

    def _tidy(self) -> None:
        while True:
            time.sleep(1)
            with self._lock:
                for helper in self._idle[:]:
                    limit = _LAST_ONE_IDLE_SECONDS if helper is self._idle[-1] else _IDLE_SECONDS
                    if time.monotonic() - helper.used_at > limit or not helper.is_worth_keeping():
                        self._idle.remove(helper)
                        helper.end()
                if not self._idle:
                    self._is_tidying = False
                    return


_pool = _Pool()
