"""Tells the threads and streams of every process that there was a commit, and on which channels.

Delivery: at most once. A wake-up only saves waiting, so each listener must also poll.
On SQLite each listening process has a named pipe. PostgreSQL has NOTIFY.
"""

import errno
import os
import secrets
import select
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import connection

EVERYONE = ""
_NOTIFY_CHANNEL = "orchestrator_commits"
_PATIENCE_SECONDS = 1

_listeners: dict[Callable[[], object], Collection[str]] = {}
_relaying = threading.Lock()


@contextmanager
def listening(
    wake: Callable[[], object], channels: Collection[str] = (EVERYONE,)
) -> Iterator[None]:
    """`wake` is called in another thread, and must not block."""
    _listeners[wake] = channels
    _start_relay()
    try:
        yield
    finally:
        del _listeners[wake]


def announce(channels: Iterable[str]) -> None:
    """Wake these channels. On PostgreSQL call it inside the transaction, and on SQLite after it."""
    if settings.ON_POSTGRESQL:
        with connection.cursor() as cursor:
            for channel in channels:
                cursor.execute("SELECT pg_notify(%s, %s)", [_NOTIFY_CHANNEL, channel])
        return
    lines = "".join(f"{channel}\n" for channel in channels).encode()
    for pipe in settings.HOME.wakeups.glob("*.pipe"):
        try:
            with os.fdopen(os.open(pipe, os.O_WRONLY | os.O_NONBLOCK), "wb", 0) as writing:
                writing.write(lines)
        except OSError as error:
            if error.errno == errno.ENXIO:  # the pipe's reader has died
                pipe.unlink(missing_ok=True)


def _start_relay() -> None:
    if _listeners and _relaying.acquire(blocking=False):
        threading.Thread(target=_relay, name="wakeups", daemon=True).start()


def _relay() -> None:
    try:
        for heard in _notifications() if settings.ON_POSTGRESQL else _lines_of_own_pipe():
            for wake, channels in list(_listeners.items()):
                if not heard.isdisjoint(channels):
                    wake()
    finally:
        _relaying.release()
    _start_relay()  # in case a listener was added while this thread was ending


def _lines_of_own_pipe() -> Iterator[set[str]]:
    unopened = settings.HOME.wakeups / secrets.token_hex(8)
    os.mkfifo(unopened)
    # Open it for writing too, so that a read never gives end-of-file.
    with unopened.open("r+b", buffering=0) as reading:
        pipe = unopened.rename(unopened.with_suffix(".pipe"))
        waiting = select.poll()
        waiting.register(reading, select.POLLIN)
        yield {EVERYONE}  # covers commits made before the pipe existed
        while _listeners:
            if waiting.poll(_PATIENCE_SECONDS * 1000):
                yield set(reading.read(2**16).decode().splitlines())
        pipe.unlink(missing_ok=True)


def _notifications() -> Iterator[set[str]]:
    import psycopg

    while _listeners:
        with (
            suppress(psycopg.OperationalError),
            psycopg.connect(**connection.get_connection_params(), autocommit=True) as server,
        ):
            server.execute(f"LISTEN {_NOTIFY_CHANNEL}")
            yield {EVERYONE}
            while _listeners:
                yield from ({each.payload} for each in server.notifies(timeout=_PATIENCE_SECONDS))
            return
        time.sleep(_PATIENCE_SECONDS)
