import socket
import sys
from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand
from django.urls import get_resolver

from orchestrator.site.serving import lifeline
from reviews import merging
from tasks.landing import merge


class Command(BaseCommand):
    help = "Run by `serve`: Daphne, on a socket that is already listening."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("descriptor", type=int)

    def handle(self, *args: Any, descriptor: int, **options: Any) -> None:
        # TLS ends at a proxy, and Twisted's own would only cost memory.
        sys.modules.setdefault("OpenSSL", None)  # type: ignore[arg-type]
        # Importing the server installs its reactor, so that comes first.
        from daphne.server import Server, reactor

        from orchestrator.asgi import application

        lifeline.begin("web")
        merge.settle_interrupted()
        merging.settle_interrupted()
        get_resolver().check()  # loads the views now, and not during the first request
        listener = socket.socket(fileno=descriptor)
        listener.setblocking(False)

        def adopt_socket() -> None:
            # Daphne's own `fd:` endpoint knows only IPv4.
            reactor.adoptStreamPort(descriptor, listener.family, server.http_factory)
            lifeline.report_ready()

        server = Server(application, endpoints=["adopted"], ready_callable=adopt_socket)
        server.endpoints = []
        server.run()
