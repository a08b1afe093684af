"""Write transactions, and a cheap way to learn that anyone has committed one."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.db import connection, transaction

POLL_SECONDS = 0.02

# SQLite's own wait for a writer is a sleep-and-retry loop, in which threads starve each other.
_writer = threading.RLock()


@contextmanager
def write(*, durable: bool = False) -> Iterator[None]:
    """A short transaction, with no git, subprocess or network call inside.

    `durable` makes it survive a power cut. Only the outermost transaction can ask for that.
    """
    flush = durable and not connection.in_atomic_block
    with _writer:
        if flush:
            _set_synchronous("FULL")
        try:
            with transaction.atomic():
                yield
        finally:
            if flush:
                _set_synchronous("NORMAL")


def _set_synchronous(level: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA synchronous={level}")


def copy_to(file: Path) -> None:
    """As it was at one moment, whoever writes meanwhile."""
    connection.ensure_connection()
    with closing(sqlite3.connect(file)) as copy:
        connection.connection.backup(copy)


class CommitWatch:
    """Notices commits by any thread or process, without reading a table."""

    def __init__(self) -> None:
        self._connection = sqlite3.connect(connection.settings_dict["NAME"])
        self._version = None

    def changed(self) -> bool:
        """Whether there was a commit since the last call. True the first time."""
        previous = self._version
        (self._version,) = self._connection.execute("PRAGMA data_version").fetchone()
        return self._version != previous

    def close(self) -> None:
        self._connection.close()
