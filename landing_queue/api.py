from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, JsonResponse

from chains import forms as chain_forms
from chains.api import find_chain
from landing_queue import actions
from landing_queue.models import Entry
from orchestrator.core import api, gate
from orchestrator.core.lookup import find
from projects.models import Project
from tasks.forms import MergeForm
from tasks.models import Task


class ConfirmForm(forms.Form):
    confirm = forms.BooleanField(required=False)


class LandForm(MergeForm, ConfirmForm):
    pass


class ShiftForm(forms.Form):
    earlier = forms.BooleanField(required=False)


def _json(entry: Entry) -> dict[str, Any]:
    names = ("id", "task_id", "chain_id", "base_branch", "tree", "state")
    failure = {"code": entry.error_code, "message": entry.error} if entry.error_code else None
    waits_for = entry.error if entry.error and not failure else None
    about = {api.camel_case(name): getattr(entry, name) for name in names}
    return about | {"checkId": entry.run_id, "failure": failure, "waitsFor": waits_for}


def _confirmer(request: HttpRequest, confirm: bool) -> str:
    return gate.person(request) if confirm else ""


def land_task(request: HttpRequest, task_id: int) -> HttpResponse:
    values = api.read_either(request, LandForm)
    values["confirmed_by"] = _confirmer(request, values.pop("confirm"))
    return JsonResponse(_json(actions.land_task(find(Task, task_id), **values)), status=202)


def land_chain(request: HttpRequest, chain_id: int) -> HttpResponse:
    values = api.read_either(request, chain_forms.MergeForm)
    return JsonResponse(_json(actions.land_chain(find_chain(chain_id), **values)), status=202)


def list_entries(request: HttpRequest, project_id: int) -> HttpResponse:
    entries = Entry.objects.filter(task__project=find(Project, project_id))
    found = {"queued": entries.queued(), "failed": entries.troubled()}
    return JsonResponse({name: list(map(_json, rows)) for name, rows in found.items()})


def get_entry(request: HttpRequest, entry_id: int) -> HttpResponse:
    return JsonResponse(_json(find(Entry, entry_id)))


def remove(request: HttpRequest, entry_id: int) -> HttpResponse:
    actions.remove(entry := find(Entry, entry_id))
    return JsonResponse(_json(entry))


def shift(request: HttpRequest, entry_id: int) -> HttpResponse:
    actions.shift(entry := find(Entry, entry_id), **api.read_either(request, ShiftForm))
    return JsonResponse(_json(entry))


def try_again(request: HttpRequest, entry_id: int) -> HttpResponse:
    confirmed_by = _confirmer(request, **api.read_either(request, ConfirmForm))
    return JsonResponse(_json(actions.try_again(find(Entry, entry_id), confirmed_by)), status=202)


def send_to_agent(request: HttpRequest, entry_id: int) -> HttpResponse:
    actions.send_to_agent(entry := find(Entry, entry_id))
    return JsonResponse(_json(entry), status=202)
