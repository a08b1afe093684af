"""The requests that Django is working on, which get their answers before the web process ends."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_PATIENCE_SECONDS = 5  # less than the supervisor's

_requests: set[asyncio.Task[Any]] = set()


@contextmanager
def counted() -> Iterator[None]:
    task = asyncio.current_task()
    assert task
    _requests.add(task)
    try:
        yield
    finally:
        _requests.discard(task)


async def answered() -> None:
    if _requests:
        await asyncio.wait(_requests, timeout=_PATIENCE_SECONDS)
