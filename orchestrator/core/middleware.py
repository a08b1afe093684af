from collections.abc import Callable
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.middleware.csrf import CsrfViewMiddleware
from django.utils.deprecation import MiddlewareMixin

from orchestrator.core import disk, own_name, responses
from orchestrator.core.budgets import helpers
from orchestrator.core.errors import DiskFull, Refusal
from orchestrator.core.gate import check, uses_token

Handler = Callable[[HttpRequest], HttpResponse]

_CONTENT_POLICY = (
    "default-src 'self'; img-src 'self' data: blob:; object-src 'none'; base-uri 'none'; "
    # The terminal writes its own style sheets, and a preview is a frame from another host.
    "form-action 'self'; frame-ancestors 'none'; style-src 'self' 'unsafe-inline'; "
    "frame-src http: https:"
)


def browser_policy(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", _CONTENT_POLICY)
        response.setdefault("Cross-Origin-Resource-Policy", "same-origin")
        response.setdefault("Cache-Control", "no-store")
        for cookie in response.cookies.values():
            cookie["secure"] = request.is_secure()
        return response

    return middleware


def gate(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            if moved := own_name.redirect_there(request):
                return moved
            check(request)
        except Refusal as refusal:
            return responses.refuse(request, refusal)
        return get_response(request)

    return middleware


class CsrfUnlessTokenMiddleware(CsrfViewMiddleware):
    """Skips the CSRF check for a bearer token, which a browser never sends automatically."""

    def process_view(self, request: HttpRequest, *view: Any, **options: Any) -> Any:
        return None if uses_token(request) else super().process_view(request, *view, **options)


def rendering_budget(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        with helpers.shared_budget():
            return get_response(request)

    return middleware


class RefusalMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, exception: Exception) -> HttpResponse | None:
        if disk.is_full_error(exception):
            message = "The disk is full, so this was not done. Free some space, and try again."
            exception = DiskFull("disk_full", message, retryable=True)
        return responses.refuse(request, exception) if isinstance(exception, Refusal) else None
