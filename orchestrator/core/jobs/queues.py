"""The Huey queues, on SQLite or on Redis. A task on one is a job's name and a row's id.

Delivery: at most once, because Huey drops a task as it picks it up. The dispatcher makes up for it.
"""

import threading
from collections.abc import Callable
from contextlib import closing
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils.module_loading import import_string

from orchestrator.core import wakeups
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Chore, QueueName

_POLL_SECONDS = 2  # only for a wake-up that got lost
_SCHEDULER_SECONDS = 60


class Queue:
    def __init__(self, name: QueueName, start: Callable[[str, int], None] | None = None) -> None:
        """`start` is given each task's job and row. Only a queue that is consumed needs it."""
        options: dict[str, Any] = dict(settings.HUEY)
        self._channel = f"jobs:{name}"
        self._stopping, self._woken = threading.Event(), threading.Event()
        self._threads: list[threading.Thread] = []
        # Imported by name, so that only a process that uses a queue loads Huey and its backends.
        huey_class = import_string(options.pop("huey_class"))
        self.huey = huey_class(f"{options.pop('name')}{name}", **options)

        def start_job(job_name: str, row_id: int) -> None:
            assert start
            start(job_name, row_id)

        self._start_job = start_job
        self._task = self.huey.task()(start_job)

    def put(self, job_name: str, row_id: int = 0) -> None:
        self._task(job_name, row_id)
        self._woken.set()
        wakeups.announce([self._channel])  # for the consumers in other processes

    def schedule(self, chore: Chore) -> None:
        from huey import crontab

        register = self.huey.periodic_task(crontab(minute=chore.minute), name=chore.name)
        register(lambda: self._start_job(chore.name, 0))

    def consume(self, *, with_schedule: bool = False) -> None:
        """Start Huey's worker in a thread. One is enough, since each task returns at once."""
        from huey.consumer import Scheduler, Worker

        woken = self._woken

        class WokenWorker(Worker):  # type: ignore[misc]
            def sleep(self) -> None:
                woken.wait(_POLL_SECONDS)
                woken.clear()

        loops = [WokenWorker(self.huey, self._stopping, _POLL_SECONDS, _POLL_SECONDS, 1).loop]
        if with_schedule:
            loops.append(Scheduler(self.huey, self._stopping, _SCHEDULER_SECONDS, True).loop)
        for loop in loops:
            thread = threading.Thread(target=self._repeat, args=[loop], name="huey", daemon=True)
            self._threads.append(thread)
            thread.start()

    def _repeat(self, loop: Callable[[], None]) -> None:
        # Listeners are keyed by their callable, so each thread needs its own lambda.
        with wakeups.listening(lambda: self._woken.set(), [self._channel]):
            while not self._stopping.is_set():
                loop()
        connection.close()

    def close(self) -> None:
        self._stopping.set()
        self._woken.set()
        for thread in self._threads:
            thread.join(2)
        self.huey.storage.close()


def request(chore: Chore) -> None:
    """Ask the worker to run a chore now. Refuses while Redis is down."""
    require_reachable()
    with closing(Queue(QueueName.MAIN)) as queue:
        queue.put(chore.name)


def require_reachable() -> None:
    if settings.REDIS_URL:
        from redis import RedisError

        try:
            with closing(Queue(QueueName.MAIN)) as queue:
                queue.huey.pending_count()
        except RedisError as error:
            raise Refusal("no_redis", f"Redis at REDIS_URL cannot be used: {error}") from error
