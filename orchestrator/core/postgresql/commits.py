import threading
from typing import Any

import psycopg
from django.db import connection

from orchestrator.core.postgresql.base import COMMITS

_PATIENCE_SECONDS = 1


class CommitListener:
    """A thread does the waiting, so that `changed` never blocks, even with the server away."""

    def __init__(self) -> None:
        self._changed, self._closed = threading.Event(), threading.Event()
        parameters = connection.get_connection_params()
        threading.Thread(target=self._listen, args=[parameters], daemon=True).start()

    def _listen(self, parameters: dict[str, Any]) -> None:
        while not self._closed.is_set():
            try:
                with psycopg.connect(**parameters, autocommit=True) as listening:
                    listening.execute(f"LISTEN {COMMITS}")
                    self._changed.set()  # for whatever came before
                    while not self._closed.is_set():
                        for _ in listening.notifies(timeout=_PATIENCE_SECONDS):
                            self._changed.set()
            except psycopg.OperationalError:
                self._closed.wait(_PATIENCE_SECONDS)

    def changed(self) -> bool:
        if has_changed := self._changed.is_set():
            self._changed.clear()
        return has_changed

    def close(self) -> None:
        self._closed.set()
