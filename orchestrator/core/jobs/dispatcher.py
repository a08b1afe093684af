"""Puts due rows on the queues, and supervises the threads that run them.

Delivery: rows are read again after each commit, and every few seconds anyway. So whatever Huey has
dropped, or a crash has cut short, is found and queued again.
"""

import logging
import threading
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

from django.db import connection

from orchestrator.core import disk, wakeups
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Chore, Job, QueueName, Run
from orchestrator.core.jobs.queues import Queue

SWEEP_SECONDS = 2.0
REQUEUE_SECONDS = 1.0  # how long an id may be on a queue before it counts as dropped
_LONGEST_RETRY_SECONDS = 60
_SHUTDOWN_SECONDS = 4
_BYPASS_SECONDS = 30  # after a queue has failed, since each try may wait for a timeout

logger = logging.getLogger(__name__)


@dataclass
class _JobStatus:
    """What the dispatcher remembers of one kind of job. Times are from `time.monotonic`."""

    job: Job
    runs: dict[int, Run] = field(default_factory=dict)
    not_before: dict[int, float] = field(default_factory=dict)  # when each id may be queued again
    failures: Counter[int] = field(default_factory=Counter)  # consecutive, by row id
    swept_at: float = 0
    sweep_at: float = 0

    @property
    def free_places(self) -> int | None:
        return None if self.job.cap is None else max(0, self.job.cap - len(self.runs))


class Dispatcher:
    """As a context manager, it runs these jobs in the background."""

    def __init__(self, jobs: Sequence[Job], *, with_schedule: bool = True) -> None:
        self._statuses = {job.name: _JobStatus(job) for job in jobs}
        self._chores = [job for job in jobs if isinstance(job, Chore) and with_schedule]
        names = {job.queue for job in jobs if job.queue}
        self._queues = {name: Queue(name, self._start) for name in names}
        self._lock = threading.Lock()  # guards `_statuses`
        self._woken, self._committed = threading.Event(), threading.Event()
        self._is_stopping, self._bypass_until = False, 0.0
        self._sweeper = threading.Thread(target=self._sweep_loop, name="dispatcher", daemon=True)

    def __enter__(self) -> Self:
        for chore in self._chores:
            if chore.minute:
                self._queues[QueueName.MAIN].schedule(chore)
            if chore.at_start:
                self._enqueue(chore, 0)
        for name, queue in self._queues.items():
            queue.consume(with_schedule=bool(self._chores) and name is QueueName.MAIN)
        self._sweeper.start()
        return self

    def __exit__(self, *exception: object) -> None:
        """Stop the live runs, and give them a moment to end. Waiting rows stay for next time."""
        with self._lock:
            self._is_stopping = True
            for status in self._statuses.values():
                for run in status.runs.values():
                    run.is_shutting_down = True
                    run.stopping.set()
        self._woken.set()
        self._sweeper.join(2)
        for queue in self._queues.values():
            queue.close()
        self.wait_for_runs(_SHUTDOWN_SECONDS)

    def wait_for_runs(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while any(each.runs for each in self._statuses.values()) and time.monotonic() < deadline:
            time.sleep(0.01)

    def _note_commit(self) -> None:
        self._committed.set()
        self._woken.set()

    def _sweep_loop(self) -> None:
        statuses = self._statuses.values()
        with wakeups.listening(self._note_commit):
            while not self._is_stopping:
                self._woken.clear()
                if self._committed.is_set():
                    self._committed.clear()
                    with self._lock:
                        for each in statuses:
                            each.sweep_at = min(each.sweep_at, each.swept_at + each.job.pause)
                # Sweep one kind per loop, so that the kinds listed first never wait for the rest.
                now = time.monotonic()
                if status := next((each for each in statuses if each.sweep_at <= now), None):
                    self._try_to_sweep(status)
                else:
                    self._woken.wait(min(each.sweep_at for each in statuses) - now)
        connection.close()

    def _try_to_sweep(self, status: _JobStatus) -> None:
        with self._lock:
            status.sweep_at = time.monotonic() + SWEEP_SECONDS
        try:
            self._sweep(status)
            status.swept_at = time.monotonic()
        except Exception as error:
            _log(status.job, error)
            status.swept_at = status.sweep_at  # so that each commit does not repeat the error

    def _sweep(self, status: _JobStatus) -> None:
        with self._lock:
            runs = dict(status.runs)
        if runs:
            status.job.signal(runs)
        due = list(status.job.due())
        with self._lock:
            now = time.monotonic()
            for row_id in status.not_before.keys() - {*due, *status.runs}:
                del status.not_before[row_id], status.failures[row_id]
            waiting = [row_id for row_id in due if row_id not in status.runs]
            ready = [row_id for row_id in waiting if status.not_before.get(row_id, 0) <= now]
            ready = ready[: status.free_places]
            status.not_before |= dict.fromkeys(ready, now + REQUEUE_SECONDS)
            later = (moment for moment in status.not_before.values() if moment > now)
            status.sweep_at = min([status.sweep_at, *later])
        for row_id in ready:
            self._enqueue(status.job, row_id)

    def _enqueue(self, job: Job, row_id: int) -> None:
        if job.queue and time.monotonic() >= self._bypass_until:
            try:
                return self._queues[job.queue].put(job.name, row_id)
            except Exception as error:  # Stop must work even if Redis is down or the disk is full
                logger.warning("%s starts without its queue: %s", job.name, error)
                self._bypass_until = time.monotonic() + _BYPASS_SECONDS
        return self._start(job.name, row_id)

    def _start(self, job_name: str, row_id: int) -> None:
        """What the Huey task does: claim the row, and hand it to a thread."""
        status, run = self._statuses[job_name], Run()
        with self._lock:
            if self._is_stopping or row_id in status.runs or status.free_places == 0:
                return
            status.runs[row_id] = run
        try:
            if status.job.claim(row_id):
                name, arguments = f"{job_name}-{row_id}", (status, row_id, run)
                threading.Thread(target=self._run, args=arguments, name=name, daemon=True).start()
                return
            self._release(status, row_id, None)
        except Exception as error:
            self._release(status, row_id, _log(status.job, error))

    def _run(self, status: _JobStatus, row_id: int, run: Run) -> None:
        failure = None
        try:
            failure = status.job.execute(row_id, run)
        except Exception as error:  # the failure could not be recorded
            failure = _log(status.job, error)
        finally:
            connection.close()
            self._release(status, row_id, failure)

    def _release(self, status: _JobStatus, row_id: int, failure: Refusal | None) -> None:
        job = status.job
        with self._lock:
            if failure and failure.code not in job.transient_refusals:
                pause = job.retry_seconds * 2 ** min(status.failures[row_id], 10)
                status.failures[row_id] += 1
            else:
                pause = job.retry_seconds if failure else job.pause
                del status.failures[row_id]
            status.not_before[row_id] = time.monotonic() + min(pause, _LONGEST_RETRY_SECONDS)
            status.sweep_at = 0  # a slot is free, so sweep now
            del status.runs[row_id]
        self._woken.set()


def _log(job: Job, error: Exception) -> Refusal:
    if disk.is_full_error(error):
        logger.warning("%s is waiting for room on the disk: %s", job.name, error)
    else:
        logger.error("%s hit a fault", job.name, exc_info=error)
    return Refusal("fault", str(error))
