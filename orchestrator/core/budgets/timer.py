"""Interrupts work that uses too much processor time. It works only in a process's main thread."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_REPEAT_SECONDS = 0.01  # in case the interruption lands where Python discards exceptions


class OutOfTime(BaseException):
    """Not an `Exception`, because a library might catch that and keep running."""


def _interrupt(*_: object) -> None:
    raise OutOfTime


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Raise `OutOfTime` after `seconds` of CPU time, so the machine's load does not matter."""
    if seconds <= 0:
        raise OutOfTime
    signal.signal(signal.SIGPROF, _interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds, _REPEAT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
