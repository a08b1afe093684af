import asyncio
import socket
import sys
from argparse import ArgumentParser
from types import SimpleNamespace
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand
from django.urls import get_resolver

from hosting.serving import in_flight, lifeline


class Command(BaseCommand):
    help = "Run by `serve`: Daphne, on a socket that is already listening."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("descriptor", type=int)

    def handle(self, *args: Any, descriptor: int, **options: Any) -> None:
        _leave_out_unused_modules()
        # Importing the server installs its reactor, so that comes first.
        from daphne.server import Server, reactor
        from twisted.internet.defer import Deferred

        from hosting.asgi import application

        get_resolver().check()  # loads the views now, and not during the first request
        lifeline.begin("web")
        listener = socket.socket(fileno=descriptor)
        listener.setblocking(False)
        ports: list[Any] = []

        def adopt_socket() -> None:
            # Daphne's own `fd:` endpoint knows only IPv4.
            ports.append(reactor.adoptStreamPort(descriptor, listener.family, server.http_factory))
            lifeline.report_ready()

        class PoliteServer(Server):  # type: ignore[misc]
            def kill_all_applications(self) -> Deferred[Any]:
                for port in ports:
                    port.stopReading()
                kill = super().kill_all_applications
                answered = Deferred.fromFuture(asyncio.ensure_future(in_flight.answered()))
                return answered.addCallback(lambda _: kill())

        server = PoliteServer(
            application,
            endpoints=["adopted"],
            ready_callable=adopt_socket,
            websocket_max_message_size=settings.MOST_WEBSOCKET_BYTES,
            websocket_max_frame_size=settings.MOST_WEBSOCKET_BYTES,
        )
        server.endpoints = []
        server.run()


def _leave_out_unused_modules() -> None:
    """They would only cost memory: TLS ends at a proxy, and nothing here speaks WAMP."""
    unused: dict[str, Any] = {
        "OpenSSL": None,
        "autobahn.twisted.wamp": SimpleNamespace(ApplicationSession=None),
    }
    sys.modules.update(unused)
