import logging
import threading
import time
from collections.abc import Callable, Sequence

from django.db import connection

from orchestrator.core import db

logger = logging.getLogger(__name__)


class Watcher(threading.Thread):
    """Does its duties within `poll` seconds of any commit, and every `recheck` seconds anyway.

    Delivery: a duty reads what is to be done from rows, so it finds it again after any restart.
    """

    def __init__(
        self, name: str, duties: Sequence[Callable[[], None]], *, poll: float, recheck: float
    ) -> None:
        super().__init__(name=name, daemon=True)
        self._duties, self._poll, self._recheck = duties, poll, recheck
        self._stopping = threading.Event()

    def run(self) -> None:
        watch, recheck_at = db.watch_commits(), 0.0
        while not self._stopping.wait(self._poll):
            if watch.changed() or time.monotonic() > recheck_at:
                recheck_at = time.monotonic() + self._recheck
                self._do_duties()
        watch.close()
        connection.close()

    def _do_duties(self) -> None:
        for duty in self._duties:
            try:
                duty()
            except Exception:
                logger.exception("%s hit a fault", self.name)
                self._stopping.wait(self._recheck)

    def shut_down(self) -> None:
        self._stopping.set()
        self.join(timeout=2)
