"""Makes the worker's processes agree with the service rows."""

from django.conf import settings

from orchestrator.core.shortcuts import any_of
from orchestrator.core.watcher import Watcher
from services import actions
from services.models import Service, ServiceState
from services.runner import ServiceRunner
from tasks import places

_LIVE = Service.objects.filter(state__in=(ServiceState.STARTING, ServiceState.RUNNING))
_is_any_live = any_of(_LIVE)


class ServiceSupervisor(Watcher):
    def __init__(self) -> None:
        super().__init__("service-supervisor", [self._reconcile], pause=0.05, recheck=1)
        self._runners: dict[int, ServiceRunner] = {}

    def shut_down(self) -> None:
        """Their rows stay as they are, so the next start brings the servers back."""
        super().shut_down()
        for runner in self._runners.values():
            runner.ending.set()
        for runner in self._runners.values():
            runner.join(3)

    def _reconcile(self) -> None:
        # Threads before rows: a runner settles its row before it ends.
        self._runners = {pk: each for pk, each in self._runners.items() if each.is_alive()}
        live = list(_LIVE.all()) if _is_any_live() else []
        for named in live:
            if not settings.SERVICES or not (named.command or places.is_taken(named.port or 0)):
                actions.stop(named)
        wanted = {each.pk: each for each in live if each.command and settings.SERVICES}
        for pk, runner in self._runners.items():
            if pk not in wanted or wanted[pk].run != runner.run_number:
                runner.ending.set()
        for service in (each for pk, each in wanted.items() if pk not in self._runners):
            if service.state == ServiceState.RUNNING and not service.serves:
                service.owner.end_processes()
                actions.update(
                    service, state=ServiceState.FAILED, error="A restart interrupted it."
                )
            else:
                self._runners[service.pk] = ServiceRunner(service)
                self._runners[service.pk].start()
