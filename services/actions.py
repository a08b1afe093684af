"""Asks for a service to run or to stop. The rows are the request, and the worker acts on them."""

from typing import Any

from django.conf import settings
from django.db.models import F, QuerySet

from orchestrator.core import db, events
from orchestrator.core.errors import NotFound, Refusal
from services.models import PROJECT_COMMANDS, Service, ServiceChanged, ServiceState, new_token
from tasks import places
from tasks.events import TaskChanged
from tasks.places import Place

MOST_PER_PLACE = 10


def _of(place: Place) -> QuerySet[Service]:
    return Service.objects.filter(project=place.project, task=place.task)


def list_services(place: Place) -> list[Service]:
    """The place's saved services, plus an unsaved one for each project command not yet run."""
    if not settings.SERVICES:
        return []
    known = {service.name: service for service in _of(place)}
    for name, field in PROJECT_COMMANDS.items():
        if getattr(place.project, field) and name not in known:
            known[name] = Service(
                project=place.project, task=place.task, name=name, serves=name == "dev"
            )
    order = list(PROJECT_COMMANDS)
    return sorted(known.values(), key=lambda each: (order + list(known)).index(each.name))


def find_service(place: Place, name: str) -> Service:
    if not settings.SERVICES:
        raise Refusal("services_off", "Services are switched off, by ORCH_FEATURE_SERVICES=0.")
    if service := next((each for each in list_services(place) if each.name == name), None):
        return service
    if name in PROJECT_COMMANDS:
        raise Refusal("no_command", f"This project has no {name} command. Add one in its settings.")
    raise NotFound("not_found", f"There is no service called {name} here.")


def start(place: Place, name: str, *, again: bool = False) -> Service:
    """Ask the worker to start a service. A live one is restarted only if `again` is set."""
    place.folder()
    with db.write(durable=True):
        service = find_service(place, name)
        if name in PROJECT_COMMANDS:
            service.command = getattr(place.project, PROJECT_COMMANDS[name]) or service.command
        if not service.command:
            raise Refusal("not_managed", "The agent started this server, so only it can again.")
        if again or not service.is_live:
            _request_start(service, place.port())
    return service


def _request_start(service: Service, port: int) -> None:
    service.port = port if service.name in PROJECT_COMMANDS else service.port or port
    service.save()
    fresh: dict[str, Any] = {"listening_on": None, "exit_status": None, "error": ""}
    update(service, state=ServiceState.STARTING, run=F("run") + 1, **fresh)


def expose(place: Place, name: str, command: str, port: int | None) -> Service:
    """Register an agent's service: a command to run, or the port of a server that it started."""
    if not command and not (port and places.is_taken(port)):
        raise Refusal("not_listening", f"Nothing is listening on port {port}. Start it first.")
    with db.write(durable=True):
        service = _of(place).filter(name=name).first()
        if service is None and _of(place).count() >= MOST_PER_PLACE:
            raise Refusal("too_many", f"A task can have at most {MOST_PER_PLACE} services.")
        service = service or Service(project=place.project, task=place.task, name=name, serves=True)
        if (service.command, service.port) != (command, port or service.port):
            # Stop sharing: the person shared the old command and port, not the agent's new ones.
            service.visibility, service.share_token = Service().visibility, new_token()
        service.command, service.port = command, port or service.port
        _request_start(service, port or _port_for(service, place))
        if not command:
            update(service, state=ServiceState.RUNNING, port=port, listening_on=port)
    return service


def _port_for(service: Service, place: Place) -> int:
    """The place's port, or a spare one if the dev command or another server has claim to it."""
    others = _of(place).filter(serves=True, port=place.port()).exclude(name=service.name)
    is_spoken_for = place.project.dev_command or others.exists()
    return places.spare_port() if is_spoken_for and service.name != "dev" else place.port()


def stop(service: Service) -> None:
    if service.pk and service.is_live:
        update(service, state=ServiceState.STOPPED, listening_on=None)


def share(service: Service, visibility: str) -> None:
    """Set who can see the service. A change invalidates earlier links and visitors' cookies."""
    if not service.pk:
        raise Refusal("not_started", "Start this service before you share it.")
    if visibility != service.visibility:
        update(service, visibility=visibility, share_token=new_token())


def remove_all_in(place: Place) -> None:
    for service in _of(place):
        with db.write(durable=True):
            Service.objects.filter(pk=service.pk).delete()
            _announce(service)
        service.owner.end_processes()
        service.log_file.unlink(missing_ok=True)


def update(service: Service, *, only_in_run: int | None = None, **values: object) -> None:
    """Save and publish. With `only_in_run`, do nothing if that run was stopped or replaced."""
    row = Service.objects.filter(pk=service.pk)
    if only_in_run is not None:
        row = row.filter(run=only_in_run, state__in=(ServiceState.STARTING, ServiceState.RUNNING))
    with db.write(durable=True):
        if row.update(**values):
            service.refresh_from_db(fields=list(values))
            _announce(service)


def _announce(service: Service) -> None:
    events.publish(ServiceChanged(service.project_id))
    if service.task_id:
        events.publish(TaskChanged(service.task_id))
