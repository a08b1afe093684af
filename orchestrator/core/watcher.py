import logging
import threading
from collections.abc import Callable, Sequence

from django.db import connection

from orchestrator.core import disk, wakeups

logger = logging.getLogger(__name__)


class Watcher(threading.Thread):
    """Does its duties on each commit, at least `pause` seconds apart, and every `recheck` anyway.

    Delivery: a duty reads what is to be done from rows, so it finds it again after any restart.
    """

    def __init__(
        self, name: str, duties: Sequence[Callable[[], None]], *, pause: float, recheck: float
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._duties, self._pause, self._recheck = duties, pause, recheck
        self._woken, self._stopping = threading.Event(), threading.Event()

    def run(self) -> None:
        with wakeups.listening(self._woken.set):
            while not self._stopping.is_set():
                self._do_duties()
                self._stopping.wait(self._pause)
                self._woken.wait(self._recheck)
                self._woken.clear()
        connection.close()

    def _do_duties(self) -> None:
        for duty in self._duties:
            try:
                duty()
            except Exception as error:
                if disk.caused(error):
                    logger.warning("%s is waiting for room on the disk: %s", self.name, error)
                else:
                    logger.exception("%s hit a fault", self.name)
                self._stopping.wait(self._recheck)

    def shut_down(self) -> None:
        self._stopping.set()
        self._woken.set()
        self.join(timeout=2)
