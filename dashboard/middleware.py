from django.http import HttpRequest, HttpResponse

from orchestrator.core import events, responses
from orchestrator.core.middleware import Handler
from tasks import attention


def event_cursor(get_response: Handler) -> Handler:
    """Note where the event log stands before a view reads any row. The page streams from there."""

    def middleware(request: HttpRequest) -> HttpResponse:
        if request.method == "GET" and not responses.is_for_api(request):
            request.event_cursor = events.cursor()  # type: ignore[attr-defined]
            with attention.read_once():
                return get_response(request)
        return get_response(request)

    return middleware
