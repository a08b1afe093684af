"""Turns a refusal into JSON, a page, or a sentence for the page that asked."""

from typing import Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.http import content_disposition_header
from django_htmx.http import trigger_client_event

from orchestrator.core import auth
from orchestrator.core.errors import BadInput, Fault, Forbidden, NotFound, Refusal


def is_for_api(request: HttpRequest) -> bool:
    return request.path.startswith("/api/")


def is_htmx(request: HttpRequest) -> bool:
    """`request.htmx`, which Django's types do not know. Our pages' own scripts set it too."""
    return bool(request.htmx)  # type: ignore[attr-defined]


def refuse(request: HttpRequest, refusal: Refusal) -> HttpResponse:
    # The pages' own scripts read the same JSON as any other caller.
    if is_for_api(request) or is_htmx(request):
        return JsonResponse(refusal.json, status=refusal.status)
    asks_password = refusal.status in (401, 429) and auth.has_password()
    wanted = request.POST.get("next", "") if request.path == "/login" else request.get_full_path()
    context = {"refusal": refusal, "asks": asks_password, "wanted": wanted}
    page = render_to_string("core/refusal.html", context)
    return HttpResponse(page, status=refusal.status)


def done(news: str = "") -> HttpResponse:
    """An empty response, for an action whose effects reach the page through its stream."""
    return with_toast(HttpResponse(status=204), news)


def with_toast(response: HttpResponse, news: str) -> HttpResponse:
    """Add a header that makes the page show `news` as a toast. API clients can ignore it."""
    return trigger_client_event(response, "orch:toast", {"text": news}) if news else response


def page_or_part(
    request: HttpRequest, template: str, part: str, context: dict[str, Any]
) -> HttpResponse:
    """Render the whole page, or for an htmx refresh only the template partial `part`."""
    return render(request, f"{template}#{part}" if is_htmx(request) else template, context)


def file(content: bytes, name: str, image_type: str = "") -> HttpResponse:
    """Serve untrusted content. Only an image is shown inline, and no script in it can run."""
    headers = {
        "Content-Disposition": content_disposition_header(not image_type, name),
        "Content-Security-Policy": "sandbox; default-src 'none'",
        "Cache-Control": "private, max-age=86400",
    }
    return HttpResponse(content, image_type or "application/octet-stream", headers=headers)


def svg(content: bytes) -> HttpResponse:
    """For an <img>, where no script runs. Opened by itself it is a download, in a sandbox."""
    response = file(content, "image.svg")
    response["Content-Type"] = "image/svg+xml"
    response["Content-Security-Policy"] += "; style-src 'unsafe-inline'; img-src data:"
    return response


async def send_over_asgi(response: HttpResponse, send: Any) -> None:
    headers = [(name.encode(), value.encode()) for name, value in response.items()]
    headers += [(b"Set-Cookie", each.OutputString().encode()) for each in response.cookies.values()]
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "body": response.content})


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    if isinstance(exception, RequestDataTooBig):
        limit = settings.DATA_UPLOAD_MAX_MEMORY_SIZE // 2**20
        return refuse(request, BadInput("too_large", f"A request can hold at most {limit} MB."))
    if isinstance(exception, TooManyFilesSent | TooManyFieldsSent):
        files = settings.DATA_UPLOAD_MAX_NUMBER_FILES
        fields = settings.DATA_UPLOAD_MAX_NUMBER_FIELDS
        limits = f"{files} files and {fields:,} fields"
        return refuse(request, BadInput("too_large", f"A request can hold at most {limits}."))
    return refuse(request, BadInput("bad_request", "This request could not be read."))


def csrf_failure(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = f"This request failed the forgery check ({reason}). Reload the page and try again."
    return refuse(request, Forbidden("csrf_failed", message))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    return refuse(request, NotFound("not_found", f"There is nothing at {request.path}."))


def server_error(request: HttpRequest) -> HttpResponse:
    message = "Orchestrator hit a fault. The details are in logs/web.log, in its data folder."
    return refuse(request, Fault("server_error", message, retryable=True))
