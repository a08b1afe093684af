"""The one check of Host, Origin and login, for pages, the API, the admin and consumers alike."""

import io
import ipaddress
from collections.abc import Awaitable, Callable
from typing import Any

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port, validate_host

from orchestrator.core import auth, responses
from orchestrator.core.errors import BadInput, Forbidden, NotLoggedIn, Refusal
from orchestrator.core.models import Credential

# Static files are served ahead of the gate. Nothing else is public.
PUBLIC_PATHS = ("/login", "/health")
MCP_PATH = "/api/mcp"

Scope = dict[str, Any]
Application = Callable[[Scope, Any, Any], Awaitable[None]]


def check(request: HttpRequest) -> None:
    _check_host(request)
    _check_origin(request)
    if request.path in PUBLIC_PATHS:
        return
    if uses_token(request):
        _check_token(request)
    elif not request.user.is_authenticated:
        raise NotLoggedIn("login_required", f"You are not logged in. {auth.HOW_TO_LOG_IN}")


def _check_token(request: HttpRequest) -> None:
    kind = auth.kind_of(request.headers["Authorization"].partition(" ")[2].strip())
    if kind not in (Credential.Kind.API_TOKEN, Credential.Kind.MCP_TOKEN):
        raise NotLoggedIn("bad_token", "This token is not known. `manage.py token` makes one.")
    if kind == Credential.Kind.MCP_TOKEN and request.path != MCP_PATH:
        raise Forbidden("mcp_only", "This token works only with `orchestrator mcp`.")


def person(request: HttpRequest) -> str:
    """Who is deciding. An agent may get hold of a token, so no token can."""
    if "bearer" in request.headers.get("Authorization", "").lower().split()[:1]:
        raise Forbidden("human_required", "Only a person in a logged-in browser can decide this.")
    return "instance-owner"


def uses_token(request: HttpRequest) -> bool:
    scheme = request.headers.get("Authorization", "").partition(" ")[0]
    return scheme.lower() == "bearer" and responses.is_for_api(request)


def _check_host(request: HttpRequest) -> None:
    """Another site can point a name of its own at this machine, but not an address."""
    name, _ = split_domain_port(request.get_host())
    if not _is_address(name) and not validate_host(name, ["localhost", *settings.EXTRA_HOSTS]):
        raise BadInput(
            "unknown_host", f"To reach Orchestrator as {name}, add it to ORCH_ALLOWED_HOSTS."
        )


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True


def _check_origin(request: HttpRequest) -> None:
    origin = request.headers.get("Origin")
    if origin is not None and origin != f"{request.scheme}://{request.get_host()}":
        raise Forbidden("foreign_origin", f"A page at {origin} may not use Orchestrator.")


def guard(consumer: Application) -> Application:
    """Put the gate before a consumer, which Django's middleware never sees."""

    async def guarded(scope: Scope, receive: Any, send: Any) -> None:
        if refusal := await sync_to_async(_refusal_for)(scope):
            await responses.send_over_asgi(refusal, send)
        else:
            await consumer(scope, receive, send)

    return guarded


def _refusal_for(scope: Scope) -> HttpResponse | None:
    request = ASGIRequest(scope, io.BytesIO())
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    request.user = get_user(request)
    try:
        check(request)
    except Refusal as refusal:
        return responses.refuse(request, refusal)
    return None
