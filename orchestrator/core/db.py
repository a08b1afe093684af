"""Write transactions."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any, Generic, TypeVar

from django.conf import settings
from django.db import connection, transaction
from django.db.models import QuerySet
from django.db.models.expressions import RawSQL

from orchestrator.core import wakeups

# SQLite's own wait for a writer is a sleep-and-retry loop, in which threads starve each other.
_writer = threading.Lock()
_concerned: ContextVar[set[str] | None] = ContextVar("concerned", default=None)
Row = TypeVar("Row")


@contextmanager
def write(*, durable: bool = False) -> Iterator[None]:
    """A short transaction, with no git, subprocess or network call inside. One runs at a time.

    `durable` makes the commit survive a power cut, and works only on the outermost transaction. On
    PostgreSQL every commit is durable, or a crash could hand a claimed turn to a second worker.
    """
    if (channels := _concerned.get()) is not None:
        with transaction.atomic():
            yield
        if durable:
            channels.add(wakeups.EVERYONE)
        return
    token = _concerned.set(channels := set())
    try:
        with _writer_lock(durable), transaction.atomic():
            changes = _changes()
            yield
            if durable or not channels:
                channels.add(wakeups.EVERYONE)
            if settings.ON_POSTGRESQL:
                if _has_written():
                    wakeups.announce(channels)
            elif _changes() > changes:
                transaction.on_commit(partial(wakeups.announce, channels))
    finally:
        _concerned.reset(token)


def wake_on_commit(channel: str) -> None:
    """Add a channel for this commit to wake. If it adds only a task's, only its viewers wake."""
    if (channels := _concerned.get()) is None:
        raise RuntimeError("Publish an event inside the transaction that makes the change.")
    channels.add(channel)


@contextmanager
def _writer_lock(durable: bool) -> Iterator[None]:
    # Inside the admin's own transaction, this thread already has the database's write lock.
    if connection.in_atomic_block or settings.ON_POSTGRESQL:
        yield
        return
    with _writer:
        if durable:
            _set_synchronous("FULL")
        try:
            yield
        finally:
            if durable:
                _set_synchronous("NORMAL")


def _set_synchronous(level: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute(f"PRAGMA synchronous={level}")


def _changes() -> int:
    return 0 if settings.ON_POSTGRESQL else int(connection.connection.total_changes)


def _has_written() -> bool:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_current_xact_id_if_assigned()")
        return cursor.fetchone()[0] is not None


def ids_of(rows: QuerySet[Any]) -> RawSQL:
    """A subquery for `__in`, compiled to SQL once. Keep the result to reuse a complex query."""
    return RawSQL(*rows.order_by().values("pk").query.sql_with_params())


class RareRows(Generic[Row]):
    """A query that is asked all the time, and nearly always finds nothing.

    Django takes far longer to compile a query than the database takes to run it. So this first asks
    whether there is any such row, with SQL that it compiles once from the same query.
    """

    def __init__(self, rows: QuerySet[Any, Row]) -> None:
        self._rows = rows

    @cached_property
    def _sql(self) -> tuple[str, Any]:
        return self._rows.order_by().values("pk")[:1].query.sql_with_params()

    @cached_property
    def _ids_sql(self) -> tuple[str, Any]:
        return self._rows.order_by().values("pk").query.sql_with_params()

    def ids(self) -> list[int]:
        """For a query that is costly to compile and does often find rows."""
        with connection.cursor() as cursor:
            cursor.execute(*self._ids_sql)
            return [row[0] for row in cursor.fetchall()]

    def exists(self) -> bool:
        with connection.cursor() as cursor:
            cursor.execute(*self._sql)
            return cursor.fetchone() is not None

    def filter(self, *conditions: Any, **lookups: Any) -> Iterable[Row]:
        return self._rows.filter(*conditions, **lookups) if self.exists() else ()
