from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core import api
from orchestrator.core.lookup import find
from projects import actions
from projects.forms import FolderForm, SettingsForm
from projects.models import Project


def project_json(project: Project) -> dict[str, Any]:
    return api.as_json(project, "id", *SettingsForm.base_fields)


def list_projects(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"projects": [project_json(each) for each in Project.objects.all()]})


def add_project(request: HttpRequest) -> HttpResponse:
    project, created = actions.add_project(**api.read(request, FolderForm))
    return JsonResponse(project_json(project), status=201 if created else 200)


def get_project(request: HttpRequest, project_id: int) -> HttpResponse:
    return JsonResponse(project_json(find(Project, project_id)))


def update_project(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    actions.update_project(project, **api.read(request, SettingsForm, partial=True))
    return JsonResponse(project_json(project))
