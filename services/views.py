from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse

from orchestrator.core import own_name
from orchestrator.core.errors import Refusal
from orchestrator.core.lookup import find
from orchestrator.core.responses import page_or_part
from projects.models import Project
from services import actions, hostnames, visitors
from services.models import Service, Visibility
from tasks.models import Task
from tasks.panes import Pane
from tasks.places import Place


def preview_pane(task: Task) -> Pane:
    is_offered = bool(task.project.dev_command) or task.services.filter(serves=True).exists()
    url = reverse("preview-panel", args=[task.pk])
    is_offered &= settings.SERVICES
    return Pane("preview", "Preview", "app-window", url, is_offered, before_context=True)


def _reach(request: HttpRequest) -> dict[str, Any]:
    return {"can_reach": settings.SERVICE_HOSTS or own_name.is_local(request)}


def panel(request: HttpRequest, task_id: int) -> HttpResponse:
    place = Place.of(task := find(Task, task_id))
    servers = [each for each in actions.list_services(place) if each.serves]
    wanted = [each for each in servers if each.name == request.GET.get("service")]
    service = next(iter(wanted or [each for each in servers if each.is_live] or servers), None)
    context: dict[str, Any] = {"task": task, "servers": servers, "service": service}
    if service and service.pk and settings.SERVICE_HOSTS:
        context |= {
            "link": visitors.link_to_share(service, request),
            "visibilities": Visibility.choices,
        }
    return render(request, "services/preview.html", context | _reach(request))


def side_by_side(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    servers = project.services.exclude(listening_on=None).select_related("task")
    context = {"project": project, "without_list": True, "servers": servers, **_reach(request)}
    return page_or_part(request, "services/side_by_side.html", "frames", context)


def open_service(request: HttpRequest, service_id: int) -> HttpResponse:
    service = find(Service, service_id)
    # Skip the proxy for a local browser: a frame at the public hostname would be cross-site there,
    # and get no cookie.
    if settings.SERVICE_HOSTS and not (settings.PUBLIC_URL and own_name.is_local(request)):
        return HttpResponseRedirect(
            visitors.owners_url(service, request, request.GET.get("next", "/"))
        )
    if not service.listening_on:
        raise Refusal("not_running", "This service is not running.")
    return HttpResponseRedirect(hostnames.direct_url(service))
