"""Background jobs, on Huey.

Delivery: at most once, for Huey drops a job when it picks it up. So a job carries only a row's
id, claims that row, and has a counterpart that settles what it left unfinished at the next start.
"""

import threading
import time
from collections.abc import Callable
from typing import ParamSpec

import huey
from django.conf import settings
from django.db import connection
from huey.contrib import djhuey

from orchestrator.core.errors import Refusal

P = ParamSpec("P")

_OWN = "job:"


def job(function: Callable[P, None]) -> Callable[P, None]:
    """Calling the result runs `function` in the worker, once the current transaction commits."""
    enqueue: Callable[P, None] = djhuey.on_commit_task()(function)
    return enqueue


def in_own_thread(function: Callable[[int], None], row_id: int) -> threading.Thread:
    """For long work, which would starve Huey's small pool. It runs once at a time for a row."""

    def run() -> None:
        try:
            function(row_id)
        finally:
            connection.close()

    name = f"{_OWN}{function.__module__}.{function.__name__}-{row_id}"
    if running := next((each for each in threading.enumerate() if each.name == name), None):
        return running
    thread = threading.Thread(target=run, name=name, daemon=True)
    thread.start()
    return thread


def wait_for_own_threads(seconds: float) -> None:
    deadline = time.monotonic() + seconds
    for thread in threading.enumerate():
        if thread.name.startswith(_OWN):
            thread.join(max(0, deadline - time.monotonic()))


def periodic(**when: str) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Runs the function in the worker, at the times that these crontab fields give."""
    decorate: Callable[[Callable[[], None]], Callable[[], None]]
    decorate = djhuey.db_periodic_task(huey.crontab(**when))
    return decorate


def require_queue() -> None:
    if settings.REDIS_URL:
        from redis import RedisError

        try:
            djhuey.HUEY.pending_count()
        except RedisError as error:
            raise Refusal("no_redis", f"Redis at REDIS_URL cannot be used: {error}") from error


def consume() -> None:
    """Run jobs until a signal comes. Huey's default would idle for up to ten seconds."""
    djhuey.HUEY.create_consumer(workers=2, initial_delay=0.1, max_delay=0.1).run()
