"""Streams go to a consumer, which holds no thread while it waits. All else goes to Django."""

from typing import Any

from django.core.asgi import get_asgi_application

django_application = get_asgi_application()

from orchestrator.core import gate  # noqa: E402
from orchestrator.site.streams import routing  # noqa: E402
from orchestrator.site.streams.consumer import StreamConsumer  # noqa: E402

stream_application = gate.guard(StreamConsumer.as_asgi())


async def application(scope: gate.Scope, receive: Any, send: Any) -> None:
    if scope["type"] != "http":
        await send({"type": "websocket.close"})
    elif routing.is_stream(scope):
        await stream_application(scope, receive, send)
    else:
        await django_application(scope, receive, send)
