"""The ASGI application. Static files, streams, sockets and previews bypass Django's handler."""

from itertools import starmap
from typing import Any

from channels.routing import ProtocolTypeRouter, URLRouter
from channels.security.websocket import WebsocketDenier
from django.core.asgi import get_asgi_application
from django.urls import path, re_path

django_application = get_asgi_application()

from dashboard.streams import routing  # noqa: E402
from hosting import assets  # noqa: E402
from hosting.serving import in_flight  # noqa: E402
from orchestrator.core import allocator, gate, responses  # noqa: E402
from services import hostnames  # noqa: E402
from services.log_consumer import LogConsumer  # noqa: E402
from terminal.consumer import TerminalConsumer  # noqa: E402

allocator.return_freed_memory()
SOCKETS: dict[str, Any] = {
    "terminal": gate.guard(TerminalConsumer.as_asgi()),
    "service-log": gate.guard(LogConsumer.as_asgi()),
}


async def _django(scope: gate.Scope, receive: Any, send: Any) -> Any:
    with in_flight.counted():
        await django_application(scope, receive, send)


_router = ProtocolTypeRouter(
    {
        "http": URLRouter([*routing.routes(otherwise=_django), re_path("", _django)]),
        "websocket": URLRouter(
            [*starmap(path, SOCKETS.items()), re_path("", WebsocketDenier.as_asgi())]
        ),
    }
)


async def application(scope: gate.Scope, receive: Any, send: Any) -> None:
    scope = gate.with_outside_scheme(scope)
    if slug := hostnames.slug_in(dict(scope["headers"]).get(b"host", b"").decode("latin-1")):
        from services import proxy  # large imports, which most instances never need

        await proxy.serve(slug, scope, receive, send)
    elif scope.get("method") == "GET" and scope["path"] in assets.sources():
        takes_gzip = b"gzip" in dict(scope["headers"]).get(b"accept-encoding", b"")
        await responses.send_over_asgi(assets.response(scope["path"], takes_gzip=takes_gzip), send)
    else:
        await _router(scope, receive, send)
