from typing import Any

from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core import api
from services import actions, hostnames, visitors
from services.models import Service, Visibility
from tasks.places import find_place


class ShareForm(forms.Form):
    visibility = forms.ChoiceField(choices=Visibility.choices)


def _json(service: Service, request: HttpRequest) -> dict[str, Any]:
    url = hostnames.direct_url(service) if service.listening_on else None
    return {
        "name": service.name,
        "state": service.state,
        "port": service.listening_on or service.port,
        "listening": bool(service.listening_on),
        "exitStatus": service.exit_status,
        "error": service.error or None,
        "visibility": service.visibility,
        "url": visitors.link_to_share(service, request) if settings.SERVICE_HOSTS else url,
    }


def list_services(request: HttpRequest, project: int = 0, task: int | None = None) -> HttpResponse:
    found = actions.list_services(find_place(project, task))
    return JsonResponse({"services": [_json(service, request) for service in found]})


def control(
    request: HttpRequest, name: str, verb: str, project: int = 0, task: int | None = None
) -> HttpResponse:
    place = find_place(project, task)
    if verb == "stop":
        actions.stop(service := actions.find_service(place, name))
    else:
        service = actions.start(place, name, again=verb == "restart")
    return JsonResponse(_json(service, request), status=202)


def share(
    request: HttpRequest, name: str, project: int = 0, task: int | None = None
) -> HttpResponse:
    service = actions.find_service(find_place(project, task), name)
    actions.share(service, **api.read(request, ShareForm))
    return JsonResponse(_json(service, request))


def get_log(
    request: HttpRequest, name: str, project: int = 0, task: int | None = None
) -> HttpResponse:
    file = actions.find_service(find_place(project, task), name).log_file
    return JsonResponse(
        {"log": file.read_bytes().decode(errors="replace") if file.exists() else ""}
    )
