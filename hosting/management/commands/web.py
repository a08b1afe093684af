import asyncio
import socket
from argparse import ArgumentParser
from importlib import import_module
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from hosting.serving import in_flight, lifeline


class Command(BaseCommand):
    help = "Run by `serve`: Daphne, on a socket that is already listening."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("descriptor", type=int)

    def handle(self, *args: Any, descriptor: int, **options: Any) -> None:
        # Importing the server installs its reactor, so that comes first.
        from daphne.server import Server, reactor
        from twisted.internet.defer import Deferred

        from hosting.asgi import application

        import_module(settings.ROOT_URLCONF)  # so that the first request need not load the views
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
