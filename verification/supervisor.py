"""Starts the waiting checks, up to the cap, and passes on Stops.

Delivery: at least once. A running row with no thread was cut short, and is run again from nothing.
"""

from django.conf import settings

from orchestrator.core.shortcuts import any_of
from orchestrator.core.watcher import Watcher
from verification import actions
from verification.models import LIVE_STATES, CheckRun, RunState
from verification.runner import CheckRunner

_LIVE = CheckRun.objects.filter(state__in=LIVE_STATES)
_is_any_live = any_of(_LIVE)


class CheckSupervisor(Watcher):
    def __init__(self) -> None:
        super().__init__("check-supervisor", [self._reconcile], pause=0.1, recheck=1)
        self._runners: dict[int, CheckRunner] = {}

    def shut_down(self) -> None:
        super().shut_down()
        for runner in self._runners.values():
            runner.is_abandoned = True
            runner.owner.cancelled.set()
        for runner in self._runners.values():
            runner.join(3)

    def _reconcile(self) -> None:
        # Threads before rows: a runner settles its row before it ends.
        self._runners = {pk: each for pk, each in self._runners.items() if each.is_alive()}
        live = _LIVE.select_related("project").in_bulk() if _is_any_live() else {}
        for pk, run in live.items():
            if pk not in self._runners and len(self._runners) < settings.MAX_CHECKS:
                actions.update(run, state=RunState.RUNNING)
                self._runners[pk] = CheckRunner(run)
                self._runners[pk].start()
        for pk, runner in self._runners.items():
            if pk not in live or live[pk].is_stopping:
                runner.owner.cancelled.set()
