from contextlib import suppress
from pathlib import Path
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.urls import reverse
from django_htmx.http import (
    HttpResponseClientRedirect,
    HttpResponseClientRefresh,
    trigger_client_event,
)

from agents import connections
from orchestrator.core import edits
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.forms import IdField, cleaned
from orchestrator.core.lookup import find
from projects import (
    actions,
    check_suggestion,
    cloning,
    folders,
    included_files,
    inspection,
    sandbox_settings,
)
from projects.forms import BrowseForm, CloneForm, FolderForm, SettingsForm
from projects.models import Clone, LandsBy, MergeStyle, Project


class _RetryForm(forms.Form):
    retry = IdField()


def new_project(request: HttpRequest) -> HttpResponse:
    context = {
        "agents": connections.agents_without_waiting(),
        "all_agents": connections.all_agents(),
        "defaults": Project(),
        "first_run": not Project.objects.exists(),
        "cloning": "clone" in request.GET,
        "url": request.GET.get("clone"),
    }
    # An unknown clone gives a blank form, since the browser's Back may lead here much later.
    if retried := Clone.objects.filter(pk=cleaned(_RetryForm(request.GET))["retry"]).first():
        context |= _retry_context(retried)
    return render(request, "projects/new.html", context)


def _retry_context(clone: Clone) -> dict[str, Any]:
    options = dict(clone.options)
    shown = {name: options.pop(name) for name in ("default_mode", "trusted") if name in options}
    return {
        "retried": clone,
        "url": clone.shown_url,
        "destination": cloning.chosen_folder(clone),
        "defaults": Project(**shown),
        "other_options": options,
    }


def add_folder(request: HttpRequest) -> HttpResponse:
    values = sandbox_settings.checked(request, cleaned(FolderForm(request.POST)))
    project, created = actions.add_project(**values)
    if not created:
        messages.info(request, f"{project.name} was already a project. Its settings are unchanged.")
    return HttpResponseClientRedirect(project.get_absolute_url())


def add_clone(request: HttpRequest) -> HttpResponse:
    values = sandbox_settings.checked(request, cleaned(CloneForm(request.POST)))
    clone = cloning.request_clone(**values)
    response = HttpResponseClientRedirect(clone.get_absolute_url())
    filled_in = f"{reverse('new-project')}?clone&retry={clone.pk}"
    return trigger_client_event(response, "orch:return-to", {"url": filled_in})


def show_clone(request: HttpRequest, clone_id: int) -> HttpResponse:
    return render(request, "projects/clone.html", {"clone": find(Clone, clone_id)})


def browse(request: HttpRequest) -> HttpResponse:
    listing = folders.browse(cleaned(BrowseForm(request.GET))["path"] or Path.home())
    return render(request, "projects/folders.html", {"listing": listing})


def files_to_copy(request: HttpRequest) -> HttpResponse:
    """Preview the files to copy. The form is still being filled in, so a bad path is no error."""
    context: dict[str, Any] = {}
    with suppress(BadInput):
        asked = cleaned(BrowseForm(request.GET))
        folder = inspection.find_repository(asked["path"] or Path("/"))
        try:
            context["files"] = included_files.find(folder, asked["copy_patterns"])
        except Refusal as refusal:
            context["refusal"] = refusal
    return render(request, "projects/worktrees.html#preview", context)


def show_settings(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    context = {
        "project": project,
        "marks": edits.marks(SettingsForm, project),
        "agents": connections.agents(),
        "branches": inspection.base_choices(project),
        "ways_to_land": LandsBy.choices,
        "merge_styles": MergeStyle.choices,
        "suggested_check": check_suggestion.suggest(project.folder),
        "agent_settings": inspection.agent_settings(project),
    }
    return render(request, "projects/settings.html", context)


def save_settings(request: HttpRequest, project_id: int) -> HttpResponse:
    project = find(Project, project_id)
    with_agent = ("default_agent", "default_model", "default_reasoning")
    values = edits.edited(SettingsForm(request.POST), with_agent=with_agent)
    if "sandbox_writable" not in request.POST:  # a form from before the upgrade lacks these boxes
        values.pop("sandbox", None)
        values.pop("check_after_turn", None)
    actions.update_project(project, **sandbox_settings.checked(request, values, project))
    return HttpResponseClientRedirect(project.get_absolute_url())


def make_first_commit(request: HttpRequest, project_id: int) -> HttpResponse:
    actions.make_first_commit(find(Project, project_id))
    return HttpResponseClientRefresh()
