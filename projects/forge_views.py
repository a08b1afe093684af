"""The page and the routes for forges that need a token. No answer holds a token."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django_htmx.http import HttpResponseClientRefresh

from orchestrator.core import api
from orchestrator.core.lookup import find
from orchestrator.core.responses import is_htmx
from projects import forge_accounts
from projects.forms import ForgeForm
from projects.models import ForgeAccount

_SHOWN = ("id", "kind", "url")


def show_forges(request: HttpRequest) -> HttpResponse:
    return render(
        request, "projects/forges.html", {"tab": "forges", "accounts": ForgeAccount.objects.all()}
    )


def list_forges(request: HttpRequest) -> HttpResponse:
    return JsonResponse(
        {"forges": [api.as_json(each, *_SHOWN) for each in ForgeAccount.objects.all()]}
    )


def add_forge(request: HttpRequest) -> HttpResponse:
    account = forge_accounts.add(**api.read(request, ForgeForm))
    if is_htmx(request):
        return HttpResponseClientRefresh()
    return JsonResponse(api.as_json(account, *_SHOWN), status=201)


def remove_forge(request: HttpRequest, forge_id: int) -> HttpResponse:
    forge_accounts.remove(find(ForgeAccount, forge_id))
    return HttpResponseClientRefresh() if is_htmx(request) else list_forges(request)
