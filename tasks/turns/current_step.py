"""Keeps a working task's row saying what its agent does, so that stuck and busy look different."""

import time
from datetime import timedelta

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
        self._before_delay: str | None = None
        self._stored, self._store_at = (self._text, self._since), 0.0

    def begin(self, text: str) -> None:
        self._text, self._since, self._before_delay = text, timezone.now(), None

    def delay(self, reason: str, so_far: timedelta = timedelta()) -> None:
        """One reason may replace another, and the clock then runs on."""
        if self._before_delay is None:
            self._before_delay, self._since = self._text, timezone.now() - so_far
        self._text = reason

    def end_delay(self) -> None:
        if self._before_delay is not None:
            self.begin(self._before_delay)

    def store_if_due(self) -> None:
        if (self._text, self._since) == self._stored or time.monotonic() < self._store_at:
            return
        self._stored, self._store_at = (self._text, self._since), time.monotonic() + _PAUSE_SECONDS
        step = first_line(storable(self._text), 160)
        with db.write():
            TaskFacts.objects.filter(pk=self._task_id).update(step=step, step_since=self._since)
            events.publish(StepChanged(self._task_id))
