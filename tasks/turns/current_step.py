"""Keeps a working task's row saying what its agent does, so that stuck and busy look different."""

import time

from django.utils import timezone

from orchestrator.core import db, events
from orchestrator.core.text import first_line, storable
from tasks.events import StepChanged
from tasks.models import TaskFacts

_PAUSE_SECONDS = 1  # every open page hears of a change


class CurrentStep:
    def __init__(self, task_id: int) -> None:
        self._task_id = task_id
        self._text, self._since = "", timezone.now()
        self._stored_since, self._store_at = self._since, 0.0

    def begin(self, text: str) -> None:
        self._text, self._since = text, timezone.now()

    def store_if_due(self) -> None:
        if self._since == self._stored_since or time.monotonic() < self._store_at:
            return
        self._stored_since, self._store_at = self._since, time.monotonic() + _PAUSE_SECONDS
        step = first_line(storable(self._text), 160)
        with db.write():
            TaskFacts.objects.filter(pk=self._task_id).update(step=step, step_since=self._since)
            events.publish(StepChanged(self._task_id))
