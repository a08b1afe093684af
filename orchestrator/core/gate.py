"""The one check of Host, Origin and login, for pages, the API, the admin and consumers alike."""

import asyncio
import io
import ipaddress
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import urlsplit

from asgiref.sync import sync_to_async
from django.conf import settings
from django.contrib.auth import get_user
from django.contrib.sessions.backends.db import SessionStore
from django.core.handlers.asgi import ASGIRequest
from django.http import HttpRequest, HttpResponse
from django.http.request import split_domain_port, validate_host
from django_htmx.middleware import HtmxDetails

from orchestrator.core import auth, own_name, responses
from orchestrator.core.errors import BadInput, Forbidden, NotLoggedIn, Refusal
from orchestrator.core.models import Credential

# Static files are served ahead of the gate. Nothing else is public.
PUBLIC_PATHS = ("/login", "/health")
MCP_PATH = "/api/mcp"
RECHECK_SECONDS = 3
_SUBJECT = "orchestrator.access_subject"

Scope = dict[str, Any]
Application = Callable[[Scope, Any, Any], Awaitable[None]]


def check(request: HttpRequest) -> None:
    _check_host(request)
    _check_origin(request)
    if request.path in PUBLIC_PATHS:
        return
    if uses_token(request):
        _check_token(request)
    elif _access_subject(request):
        request.user = auth.owner()
    elif not request.user.is_authenticated:
        raise NotLoggedIn("login_required", f"You are not logged in. {auth.how_to_log_in()}")


def _access_subject(request: HttpRequest) -> str:
    if settings.ACCESS_TEAM_URL and (token := request.headers.get("Cf-Access-Jwt-Assertion")):
        from orchestrator.core import cloudflare_access  # most instances never load its libraries

        request.META[_SUBJECT] = cloudflare_access.subject_of(token)
    return str(request.META.get(_SUBJECT, ""))


def _check_token(request: HttpRequest) -> None:
    kind = auth.kind_of(request.headers["Authorization"].partition(" ")[2].strip())
    if kind not in (Credential.Kind.API_TOKEN, Credential.Kind.MCP_TOKEN):
        raise NotLoggedIn("bad_token", "This token is not known. `orchestrator token` makes one.")
    if kind == Credential.Kind.MCP_TOKEN and request.path != MCP_PATH:
        raise Forbidden("mcp_only", "This token works only with `orchestrator mcp`.")


def person(request: HttpRequest) -> str:
    """Identify the person who makes a decision. Tokens are refused, since an agent may get one."""
    who = str(request.META.get(_SUBJECT, "instance-owner"))
    if not who or "bearer" in request.headers.get("Authorization", "").lower().split()[:1]:
        raise Forbidden("human_required", "Only a person in a logged-in browser can decide this.")
    return who


def uses_token(request: HttpRequest) -> bool:
    scheme = request.headers.get("Authorization", "").partition(" ")[0]
    return scheme.lower() == "bearer" and responses.is_for_api(request)


def _check_host(request: HttpRequest) -> None:
    """Refuse unknown host names, against DNS rebinding. An IP address cannot be rebound."""
    name, _ = split_domain_port(request.get_host())
    public = urlsplit(settings.PUBLIC_URL).hostname or ""
    known = ["localhost", own_name.NAME, public, *settings.EXTRA_HOSTS]
    if not _is_address(name) and not validate_host(name, known):
        raise BadInput(
            "unknown_host",
            f"To reach Orchestrator as {name}, set ORCH_PUBLIC_URL to that address, "
            "or add the name to ORCH_ALLOWED_HOSTS.",
        )


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name.strip("[]"))
    except ValueError:
        return False
    return True


def _check_origin(request: HttpRequest) -> None:
    origin = request.headers.get("Origin")
    own = f"{request.scheme}://{request.get_host()}"
    if origin not in (None, own, settings.PUBLIC_URL or None):
        raise Forbidden(
            "foreign_origin",
            f"A page at {origin} may not use Orchestrator. If that is your own proxy or tunnel, "
            "set ORCH_PUBLIC_URL to it.",
        )


def with_outside_scheme(scope: Scope) -> Scope:
    """Set the scheme that the browser used. TLS ends at the proxy, so the public URL decides."""
    public, headers = urlsplit(settings.PUBLIC_URL), dict(scope["headers"])
    is_proxied = headers.get(b"host", b"").endswith(public.netloc.encode()) or any(
        name.startswith(b"x-forwarded-") for name in headers
    )
    return {**scope, "scheme": "https" if public.scheme == "https" and is_proxied else "http"}


def as_request(scope: Scope) -> HttpRequest:
    """Build a request for a stream or a WebSocket, which Django's middleware never sees."""
    request = ASGIRequest({"method": "GET", **scope}, io.BytesIO())
    request.session = SessionStore(request.COOKIES.get(settings.SESSION_COOKIE_NAME))
    request.htmx = HtmxDetails(request)  # type: ignore[attr-defined]
    return request


def guard(consumer: Application) -> Application:
    """Wrap a consumer in the gate's checks, and close its connection when the login ends."""

    async def guarded(scope: Scope, receive: Any, send: Any) -> None:
        if refusal := await sync_to_async(_refusal_for)(scope):
            await refuse(scope, refusal, send)
            return
        serving = asyncio.ensure_future(consumer(scope, receive, send))
        try:
            while not (await asyncio.wait([serving], timeout=RECHECK_SECONDS))[0]:
                if await sync_to_async(_refusal_for)(scope):
                    is_http = scope["type"] == "http"
                    await send({"type": "http.response.body" if is_http else "websocket.close"})
                    return
            serving.result()
        finally:
            serving.cancel()

    return guarded


async def refuse(scope: Scope, response: HttpResponse, send: Any) -> None:
    if scope["type"] == "http":
        await responses.send_over_asgi(response, send)
    else:
        await send({"type": "websocket.close"})


def _refusal_for(scope: Scope) -> HttpResponse | None:
    request = as_request(scope)
    request.user = get_user(request)
    try:
        if scope["type"] == "websocket" and "Origin" not in request.headers:
            raise Forbidden("foreign_origin", "Only Orchestrator's own pages may open a socket.")
        check(request)
    except Refusal as refusal:
        return responses.refuse(request, refusal)
    return None
