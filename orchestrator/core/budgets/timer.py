"""Interrupts work that uses too much processor time. It works only in a process's main thread."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_REPEAT_SECONDS = 0.01  # in case the interruption lands where Python discards exceptions


class OutOfTime(BaseException):
    """Not an `Exception`, which a library might catch and carry on from."""


def _interrupt(*_: object) -> None:
    raise OutOfTime


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """Counts processor time, so that a busy machine gives the same result as an idle one."""
    if seconds <= 0:
        raise OutOfTime
    signal.signal(signal.SIGPROF, _interrupt)
    signal.setitimer(signal.ITIMER_PROF, seconds, _REPEAT_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
