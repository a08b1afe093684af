from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core import api
from orchestrator.core.lookup import find
from planning import writeups
from planning.models import WriteupKind
from projects.models import Project


def get_writeup(request: HttpRequest, project_id: int, kind: WriteupKind) -> HttpResponse:
    writeup = writeups.latest(find(Project, project_id), kind)
    names = ("state", "text", "error", "written_at")
    return JsonResponse(
        {api.camel_case(name): getattr(writeup, name, None) or None for name in names},
        status=202 if request.method == "POST" else 200,
    )


def request_writeup(request: HttpRequest, project_id: int, kind: WriteupKind) -> HttpResponse:
    writeups.request(find(Project, project_id), kind)
    return get_writeup(request, project_id, kind)
