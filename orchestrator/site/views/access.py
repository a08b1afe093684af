from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect

from orchestrator.core import auth
from orchestrator.core.errors import NotLoggedIn


def log_in(request: HttpRequest) -> HttpResponse:
    try:
        auth.log_in(request, request.GET.get("token", "").strip())
    except NotLoggedIn:
        if not request.user.is_authenticated:  # a bookmarked link still leads a known browser in
            raise
    return redirect("home")


def log_out(request: HttpRequest) -> HttpResponse:
    logout(request)
    return HttpResponseClientRedirect("/")


def health(request: HttpRequest) -> HttpResponse:
    return JsonResponse({"ok": True})
