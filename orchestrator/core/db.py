"""Write transactions, and a cheap way to learn that anyone has committed one."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Protocol

from django.conf import settings
from django.db import connection, transaction

POLL_SECONDS = 0.02

# SQLite's own wait for a writer is a sleep-and-retry loop, in which threads starve each other.
_writer = threading.Lock()


@contextmanager
def write(*, durable: bool = False) -> Iterator[None]:
    """A short transaction, with no git, subprocess or network call inside. One runs at a time.

    `durable` makes it survive a power cut. Only the outermost transaction can ask for that. On
    PostgreSQL all do, or else its crash could hand a claimed turn to a second worker.
    """
    if connection.in_atomic_block or settings.ON_POSTGRESQL:
        with transaction.atomic():
            yield
        return
    with _writer:
        if durable:
            _set_synchronous("FULL")
        try:
            with transaction.atomic():
                yield
        finally:
            if durable:
                _set_synchronous("NORMAL")


def _set_synchronous(level: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA synchronous={level}")


class CommitWatch(Protocol):
    """Notices commits by any thread or process, without reading a table."""

    def changed(self) -> bool:
        """Whether there was a commit since the last call. True at first."""

    def close(self) -> None: ...


def watch_commits() -> CommitWatch:
    if settings.ON_POSTGRESQL:
        from orchestrator.core.postgresql.commits import CommitListener

        return CommitListener()
    return _DataVersion()


class _DataVersion:
    def __init__(self) -> None:
        self._connection = sqlite3.connect(connection.settings_dict["NAME"])
        self._version = None

    def changed(self) -> bool:
        previous = self._version
        (self._version,) = self._connection.execute("PRAGMA data_version").fetchone()
        return self._version != previous

    def close(self) -> None:
        self._connection.close()
