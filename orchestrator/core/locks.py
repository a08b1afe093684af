"""Named locks shared by all of an instance's threads and processes, freed if the holder dies."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from filelock import FileLock, Timeout

from orchestrator.core.errors import Refusal

_thread = threading.local()


@contextmanager
def hold(name: str, *, wait: float, busy: str) -> Iterator[None]:
    """Hold the lock, or after `wait` seconds refuse with the sentence `busy`. It is re-entrant."""
    held: set[str] = vars(_thread).setdefault("held", set())
    if name in held:
        yield
        return
    lock = FileLock(settings.HOME.lock_file(name))
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise Refusal("busy", busy, retryable=True) from None
    held.add(name)
    try:
        yield
    finally:
        held.remove(name)
        lock.release()
