"""Makes the worker's processes agree with the service rows."""

from collections.abc import Iterator, Mapping

from django.conf import settings
from django.db.models import QuerySet

from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from services import actions
from services.models import Service, ServiceState
from services.runner import ServiceRunner
from tasks import places


def _live() -> QuerySet[Service]:
    return Service.objects.filter(state__in=(ServiceState.STARTING, ServiceState.RUNNING))


class RunService(Job):
    """Delivery: a server is started again after a restart. Any other command is marked failed."""

    pause = 0.05

    def __init__(self) -> None:
        self._start_numbers: dict[int, int] = {}  # by service id, the `Service.run` being executed

    def due(self) -> Iterator[int]:
        for service in _live():
            # A server that an agent started itself needs a run only to be marked as stopped.
            if service.command or not (settings.SERVICES and places.is_taken(service.port or 0)):
                yield service.pk

    def run(self, row_id: int, run: Run) -> None:
        if (service := _live().filter(pk=row_id).first()) is None:
            return
        self._start_numbers[row_id] = service.run
        if not settings.SERVICES or not service.command:
            actions.stop(service)
        elif service.state == ServiceState.RUNNING and not service.serves:
            service.owner.end_processes()
            raise Refusal("interrupted", "A restart interrupted it.")
        else:
            try:
                ServiceRunner(service, run.stopping).run()
            except OSError as error:
                raise Refusal("not_started", str(error)) from error

    def claim(self, row_id: int) -> bool:
        self._start_numbers.pop(row_id, None)
        return super().claim(row_id)

    def signal(self, runs: Mapping[int, Run]) -> None:
        started = dict(self._start_numbers)
        wanted = dict(_live().values_list("pk", "run")) if settings.SERVICES else {}
        for row_id in runs.keys() & started.keys():
            if wanted.get(row_id) != started[row_id]:
                runs[row_id].stopping.set()

    def record_failure(self, row_id: int, refusal: Refusal) -> None:
        failed = {"state": ServiceState.FAILED, "error": refusal.message, "listening_on": None}
        for service in _live().filter(pk=row_id):
            actions.update(service, only_in_run=self._start_numbers.get(row_id), **failed)
