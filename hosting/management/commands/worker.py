import signal
import socket
import threading
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from hosting import jobs
from hosting.database import pairing, upgrade
from hosting.serving import extra_worker, first_steps, lifeline
from orchestrator.core import git, locks
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs import queues


class Command(BaseCommand):
    """The worker process. `hosting.cli` starts it under a supervisor, which passes --role."""

    help = extra_worker.DESCRIPTION
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--role", choices=["main", "extra"], required=True, help=SUPPRESS)

    def handle(self, *args: Any, role: str, **options: Any) -> None:
        if role == "main":
            with locks.hold("worker", wait=10, busy="Another worker is using this data folder."):
                lifeline.begin("worker", first_steps.take)
                for job in jobs.for_interrupted_landings():  # before a page shows them as running
                    job.run_inline()
                _work(is_extra=False)
        else:
            lifeline.begin(f"worker-{socket.gethostname()}")
            _require_same_as_serve()
            _work(is_extra=True)


def _require_same_as_serve() -> None:
    git.require_supported_version()
    pairing.require_same_path_as_serve()
    if upgrade.is_behind():
        raise Refusal("older_database", "This version is newer than `serve`. Upgrade that first.")
    queues.require_reachable()


def _work(*, is_extra: bool) -> None:
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    with jobs.running(is_extra=is_extra):
        lifeline.report_ready()
        while not stopping.wait(0.5):  # a signal that comes just as a wait begins does not end it
            pass
