"""The web process's one watcher of the database. It runs only while a stream is open."""

import asyncio
from collections.abc import Iterator
from contextlib import closing, contextmanager

from orchestrator.core import db

_listeners: set[asyncio.Event] = set()
_polling: asyncio.Task[None] | None = None


@contextmanager
def commits() -> Iterator[asyncio.Event]:
    """An event that is set after each commit, by any process."""
    global _polling
    listener = asyncio.Event()
    _listeners.add(listener)
    if _polling is None or _polling.done():
        _polling = asyncio.create_task(_poll())
    try:
        yield listener
    finally:
        _listeners.discard(listener)


async def _poll() -> None:
    with closing(db.watch_commits()) as watch:
        while _listeners:
            if watch.changed():
                for listener in _listeners:
                    listener.set()
            await asyncio.sleep(db.POLL_SECONDS)
