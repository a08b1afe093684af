"""Tracks Django's requests in progress, so that the web process answers them before it exits."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_PATIENCE_SECONDS = 5  # less than the supervisor waits before it kills this process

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
