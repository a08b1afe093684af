from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse

from orchestrator.core import api
from orchestrator.core.lookup import find
from projects import actions, sandbox_settings
from projects.forms import FolderForm, SettingsForm
from projects.models import Project


def project_json(project: Project) -> dict[str, Any]:
    return api.as_json(project, "id", *SettingsForm.base_fields)


def list_projects(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"projects": [project_json(each) for each in Project.objects.all()]})


def add_project(request: HttpRequest) -> HttpResponse:
    values = sandbox_settings.checked(request, api.read(request, FolderForm))
    project, created = actions.add_project(**values)
    return JsonResponse(project_json(project), status=201 if created else 200)


def get_project(request: HttpRequest, project_id: int) -> HttpResponse:
    return JsonResponse(project_json(find(Project, project_id)))


def update_project(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    values = api.read(request, SettingsForm, partial=True)
    actions.update_project(project, **sandbox_settings.checked(request, values, project))
    return JsonResponse(project_json(project))
