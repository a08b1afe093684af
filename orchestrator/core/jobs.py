"""Background jobs, on Huey.

Delivery: at most once, for Huey drops a job when it picks it up. So a job carries only a row's
id, claims that row, and has a counterpart that settles what it left unfinished at the next start.
"""

import threading
from collections.abc import Callable
from typing import ParamSpec

import huey
from django.db import connection
from huey.contrib import djhuey

P = ParamSpec("P")


def job(function: Callable[P, None]) -> Callable[P, None]:
    """Calling the result runs `function` in the worker, once the current transaction commits."""
    enqueue: Callable[P, None] = djhuey.on_commit_task()(function)
    return enqueue


def in_own_thread(function: Callable[[int], None], row_id: int) -> threading.Thread:
    """For long work, which would starve Huey's small pool."""

    def run() -> None:
        try:
            function(row_id)
        finally:
            connection.close()

    thread = threading.Thread(target=run, name=f"{function.__name__}-{row_id}", daemon=True)
    thread.start()
    return thread


def periodic(**when: str) -> Callable[[Callable[[], None]], Callable[[], None]]:
    """Runs the function in the worker, at the times that these crontab fields give."""
    decorate: Callable[[Callable[[], None]], Callable[[], None]]
    decorate = djhuey.db_periodic_task(huey.crontab(**when))
    return decorate


def consume() -> None:
    """Run jobs until a signal comes. Huey's default would idle for up to ten seconds."""
    djhuey.HUEY.create_consumer(workers=2, initial_delay=0.1, max_delay=0.1).run()
