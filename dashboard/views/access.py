from django import forms
from django.contrib.auth import logout
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django.utils.http import url_has_allowed_host_and_scheme
from django_htmx.http import HttpResponseClientRedirect

from orchestrator.core import auth, passwords, sessions
from orchestrator.core.errors import NotLoggedIn
from orchestrator.core.forms import LineField, cleaned
from orchestrator.core.lookup import find
from orchestrator.core.models import Credential
from orchestrator.core.responses import page_or_part


def log_in(request: HttpRequest) -> HttpResponse:
    try:
        auth.log_in(request, request.GET.get("token", "").strip())
    except NotLoggedIn:
        if not request.user.is_authenticated:  # a logged-in browser may follow an old link
            raise
    return redirect("home")


def log_in_by_password(request: HttpRequest) -> HttpResponse:
    passwords.log_in(request, request.POST.get("password", ""))
    wanted = request.POST.get("next", "")
    is_ours = wanted.startswith("/") and url_has_allowed_host_and_scheme(wanted, allowed_hosts=None)
    return redirect(wanted if is_ours and not wanted.startswith("/login") else "home")


def log_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return HttpResponseClientRedirect("/")


def health(request: HttpRequest) -> HttpResponse:
    Credential.objects.exists()  # fails if the database does
    return JsonResponse({"ok": True})


def show_access(request: HttpRequest, new_token: str = "") -> HttpResponse:
    context = {
        "access": True,
        "has_password": auth.has_password(),
        "browsers": sessions.browsers(),
        "own_id": sessions.id_of(request.session.session_key or ""),
        "tokens": _tokens(),
        "new_token": new_token,
    }
    return page_or_part(request, "dashboard/access.html", "access", context)


def _tokens() -> QuerySet[Credential]:
    kinds = (Credential.Kind.API_TOKEN, Credential.Kind.MCP_TOKEN)
    return Credential.objects.filter(kind__in=kinds).order_by("-pk")


def set_password(request: HttpRequest) -> HttpResponse:
    passwords.change(request, request.POST.get("password", ""))
    return show_access(request)


def remove_password(request: HttpRequest) -> HttpResponse:
    passwords.change(request, None)
    return show_access(request)


class _TokenForm(forms.Form):
    name = LineField(max_length=100)


def make_token(request: HttpRequest) -> HttpResponse:
    name = cleaned(_TokenForm(request.POST))["name"]
    return show_access(request, auth.issue(Credential.Kind.API_TOKEN, name))


def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    auth.revoke(find(_tokens(), token_id))
    return show_access(request)


def revoke_browser(request: HttpRequest, browser_id: str) -> HttpResponse:
    if browser_id == "others":
        sessions.revoke_all_but(request.session.session_key)
    else:
        sessions.revoke(browser_id)
    return show_access(request)
