"""What every kind of background job has: a claim, a cap, Stop, a recorded failure and recovery."""

import logging
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Generic, TypeVar

from django.db import models

from orchestrator.core import db, disk
from orchestrator.core.errors import Refusal

Row = TypeVar("Row", bound=models.Model)

logger = logging.getLogger(__name__)


class QueueName(StrEnum):
    MAIN = "main"  # read by the worker of `serve`
    SHARED = "shared"  # read by every worker


@dataclass
class Run:
    """The work on one row, and the signals that the dispatcher sends it."""

    stopping: threading.Event = field(default_factory=threading.Event)
    has_input: threading.Event = field(default_factory=threading.Event)
    is_shutting_down: bool = False  # if the worker is exiting, the row is left for recovery


class Job(ABC):
    """One kind of work. At most one run of it is alive for each row.

    Each subclass says in its docstring, after "Delivery:", what a crash does to its work.
    """

    queue: QueueName | None = QueueName.MAIN  # None: the worker that finds it due starts it itself
    pause = 0.1  # the least seconds between two calls of `due`, or two runs for one row
    retry_seconds = 1.0  # before a row whose run failed is tried again, if it is still due
    transient_refusals: tuple[str, ...] = ()  # codes that mean "not yet", and so are no failure

    @property
    def name(self) -> str:
        return type(self).__name__

    @property
    def cap(self) -> int | None:
        """How many runs may be alive in one worker."""
        return None

    @abstractmethod
    def due(self) -> Iterable[int]:
        """The ids of the rows that need a run, in order. This must only read, and be quick."""

    def claim(self, row_id: int) -> bool:
        """Whether to run this row now. An id may reach a worker late, or twice."""
        return row_id in self.due()

    @abstractmethod
    def run(self, row_id: int, run: Run) -> None: ...

    def signal(self, runs: Mapping[int, Run]) -> None:  # noqa: B027 - few kinds can be stopped
        """Pass on to the live runs what their rows now ask for, such as a Stop."""

    def record_failure(self, row_id: int, refusal: Refusal) -> None:
        """Show the person why a run failed. A row that stays due is retried, ever less often."""
        logger.warning("%s %s failed, and will be tried again: %s", self.name, row_id, refusal)

    def execute(self, row_id: int, run: Run) -> Refusal | None:
        """Run a claimed row in this thread. A failure is recorded, and returned as a refusal."""
        try:
            self.run(row_id, run)
        except Refusal as error:
            refusal = error
        except Exception as error:
            if not disk.is_full_error(error):
                logger.exception("%s %s hit a fault", self.name, row_id)
            refusal = Refusal("fault", f"Orchestrator hit a fault: {error}")
        else:
            return None
        if refusal.code not in self.transient_refusals and not run.is_shutting_down:
            self.record_failure(row_id, refusal)
        return refusal

    def run_inline(self) -> bool:
        """Run each due row once, in this thread and with no queue. Returns whether any was due."""
        for row_id in (due := list(self.due())):
            if self.claim(row_id):
                self.execute(row_id, Run())
        return bool(due)


class JobState(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


LIVE_JOB_STATES = (JobState.WAITING, JobState.RUNNING)


class StatefulJob(Job, Generic[Row]):
    """For a row that is itself the request, with a `state` that is waiting, then running.

    A running row with no live run was cut short. It fails, unless the work is safe to repeat.
    """

    model: type[Row]
    is_repeatable = False

    def live(self) -> models.QuerySet[Row]:
        return self.model._default_manager.filter(state__in=LIVE_JOB_STATES).order_by("pk")

    def due(self) -> Iterable[int]:
        return self.live().values_list("pk", flat=True)

    def claim(self, row_id: int) -> bool:
        with db.write():
            state = self.live().filter(pk=row_id).values_list("state", flat=True).first()
            if state == JobState.RUNNING and not self.is_repeatable:
                self.record_failure(row_id, Refusal("interrupted", "A restart interrupted it."))
                return False
            return self.update(row_id, state=JobState.RUNNING)

    def run(self, row_id: int, run: Run) -> None:
        if row := self.live().filter(pk=row_id).first():
            self.work(row, run)

    @abstractmethod
    def work(self, row: Row, run: Run) -> None:
        """Do the row's work. Store the final state with `update`, or raise a refusal."""

    def wanted(self) -> models.QuerySet[Row]:
        """The rows whose runs may go on."""
        return self.live()

    def signal(self, runs: Mapping[int, Run]) -> None:
        for row_id in runs.keys() - set(self.wanted().values_list("pk", flat=True)):
            runs[row_id].stopping.set()

    def record_failure(self, row_id: int, refusal: Refusal) -> None:
        self.update(row_id, state=JobState.FAILED, error=refusal.message)

    def update(self, row_id: int, **values: Any) -> bool:
        """Store these values and tell open pages, unless the row has ended or is gone."""
        with db.write():
            if row := self.live().filter(pk=row_id).first():
                self.live().filter(pk=row_id).update(**values)
                self.announce(row)
        return row is not None

    @abstractmethod
    def announce(self, row: Row) -> None: ...


class Chore(Job):
    """Upkeep that has no row. It runs at the minutes that crontab's syntax gives, or when asked.

    Delivery: at most once for each time or request. A chore looks at everything anew when it runs.
    """

    def __init__(self, function: Callable[[], None], *, minute: str = "", at_start: bool = False):
        self._function, self.minute, self.at_start = function, minute, at_start

    @property
    def name(self) -> str:
        return f"{self._function.__module__}.{self._function.__name__}"

    def due(self) -> Iterable[int]:
        return ()

    def claim(self, row_id: int) -> bool:
        return True

    def run(self, row_id: int, run: Run) -> None:
        self._function()
