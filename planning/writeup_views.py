from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRedirect

from agents.tool_use import diff_between
from orchestrator.core import db
from orchestrator.core.forms import TextField, cleaned
from orchestrator.core.lookup import find
from orchestrator.core.responses import done, page_or_part
from planning import writeups
from planning.models import WriteupKind
from projects.actions import update_project
from projects.forms import CONTEXT_LENGTH
from projects.models import Project


class DraftForm(forms.Form):
    context = TextField(label="Draft", max_length=CONTEXT_LENGTH)


def show_recap(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    context = {"project": project, "recap": writeups.latest(project, WriteupKind.RECAP)}
    return render(request, "planning/recap.html", context)


def show_draft(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    draft = writeups.latest(project, WriteupKind.CONTEXT)
    patch = diff_between(project.context, f"{draft.text}\n") if draft and draft.text else ""
    context = {"project": project, "draft": draft, "patch": patch}
    return page_or_part(request, "planning/context_draft.html", "draft", context)


def save_draft(request: HttpRequest, project_id: int) -> HttpResponse:
    project, values = find(Project, project_id), cleaned(DraftForm(request.POST))
    with db.write(durable=True):
        update_project(project, **values)
        writeups.discard(project, WriteupKind.CONTEXT)
    return HttpResponseClientRedirect(f"{project.get_absolute_url()}/settings")


def discard_draft(request: HttpRequest, project_id: int) -> HttpResponse:
    writeups.discard(find(Project, project_id), WriteupKind.CONTEXT)
    return done()
