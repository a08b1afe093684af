"""Who may reach a service at its own hostname, where our login cookie never goes.

The owner is sent there with a short-lived ticket, and a guest with the shared link's token. Either
is exchanged for a cookie of that hostname alone, which the service itself is never shown.
"""

from contextlib import suppress
from datetime import timedelta
from urllib.parse import urlencode

from django.conf import settings
from django.core import signing
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.crypto import constant_time_compare
from django.utils.http import url_has_allowed_host_and_scheme

from orchestrator.core import sessions
from services import hostnames
from services.models import Service, Visibility

ENTRANCE = "/__orchestrator/enter"
VISIT_LASTS = timedelta(hours=12)
_TICKET_LASTS = timedelta(minutes=1)
_NO_SESSION = "-"  # a guest, or someone whom Cloudflare Access admits at each request


def _cookie_name() -> str:
    return f"orch_{settings.HOME.instance_id}_visit"


def _signer(service: Service, purpose: str) -> signing.TimestampSigner:
    return signing.TimestampSigner(salt=f"{purpose} {service.pk} {service.share_token}")


def _visitor(service: Service, purpose: str, value: str, lasts: timedelta) -> str:
    """The visitor that `value` was signed for. Empty if invalid, expired or since logged out."""
    with suppress(signing.BadSignature):
        who = _signer(service, purpose).unsign(value, max_age=lasts)
        return who if who == _NO_SESSION or sessions.is_live(who) else ""
    return ""


def owners_url(service: Service, request: HttpRequest, path: str) -> str:
    key = request.session.session_key
    ticket = _signer(service, "ticket").sign(sessions.id_of(key) if key else _NO_SESSION)
    query = urlencode({"ticket": ticket, "next": path})
    return f"{hostnames.proxied_origin(service, request)}{ENTRANCE}?{query}"


def link_to_share(service: Service, request: HttpRequest) -> str:
    origin = hostnames.proxied_origin(service, request)
    is_shared = service.visibility == Visibility.SHARED
    return f"{origin}{ENTRANCE}?share={service.share_token}" if is_shared else f"{origin}/"


def check_access(service: Service, request: HttpRequest) -> HttpResponse | None:
    """The response to send instead of proxying the request, or None to let it through."""
    if request.path == ENTRANCE:
        return _enter(service, request)
    visit = request.COOKIES.get(_cookie_name(), "")
    if service.visibility == Visibility.PUBLIC:
        return None
    if _visitor(service, "visit", visit, VISIT_LASTS):
        # Other previews are same-site, so their requests include the cookie. Check the origin.
        is_own = request.headers.get("Origin") in (None, f"{request.scheme}://{request.get_host()}")
        # An app that sends no referrers has "null" for the origin of its own forms.
        is_own |= request.headers.get("Sec-Fetch-Site") == "same-origin"
        return None if is_own else notice(403, "Another page may not use this preview.")
    if settings.PUBLIC_URL and request.headers.get("Sec-Fetch-Dest") == "document":
        query = urlencode({"next": request.get_full_path()})
        door = reverse("open-service", args=[service.pk])
        return HttpResponseRedirect(f"{settings.PUBLIC_URL}{door}?{query}")
    return notice(401, "This preview is private. Open it from its task in Orchestrator.")


def _enter(service: Service, request: HttpRequest) -> HttpResponse:
    is_guest = service.visibility == Visibility.SHARED and constant_time_compare(
        request.GET.get("share", ""), service.share_token
    )
    ticket = request.GET.get("ticket", "")
    if not (who := _NO_SESSION if is_guest else _visitor(service, "ticket", ticket, _TICKET_LASTS)):
        return notice(401, "This link is no longer valid.")
    path = request.GET.get("next", "/")
    is_a_path = path.startswith("/") and url_has_allowed_host_and_scheme(path, allowed_hosts=None)
    response = HttpResponseRedirect(path if is_a_path else "/")
    attributes = "Path=/; HttpOnly; SameSite=Lax" + "; Secure" * request.is_secure()
    if not settings.PUBLIC_URL:  # the preview's frame is then cross-site
        attributes = "Path=/; HttpOnly; SameSite=None; Secure; Partitioned"
    visit = _signer(service, "visit").sign(who)
    response["Set-Cookie"] = f"{_cookie_name()}={visit}; {attributes}"
    return response


def notice(status: int, text: str) -> HttpResponse:
    headers = {"Cache-Control": "no-store"}
    return HttpResponse(text, "text/plain; charset=utf-8", status=status, headers=headers)
