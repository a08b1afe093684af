"""Named locks shared by all of an instance's threads and processes, freed if the holder dies."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from filelock import FileLock, Timeout

from orchestrator.core.errors import Refusal


@contextmanager
def hold(name: str, *, wait: float, busy: str) -> Iterator[None]:
    """Hold the lock, or after `wait` seconds refuse with the sentence `busy`."""
    lock = FileLock(settings.HOME.locks / hashlib.sha256(name.encode()).hexdigest()[:24])
    try:
        lock.acquire(timeout=wait)
    except Timeout:
        raise Refusal("busy", busy, retryable=True) from None
    try:
        yield
    finally:
        lock.release()
