import signal
import socket
import threading
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand
from django.utils.module_loading import autodiscover_modules

from agents import logins
from orchestrator.core import git, jobs, locks
from orchestrator.core.errors import Refusal
from orchestrator.site.database import pairing, upgrade
from orchestrator.site.serving import background, extra_worker, first_steps, lifeline
from projects import cloning
from tasks.diffs import second_opinions
from tasks.jobs import sweep_at_start
from tasks.landing import settling
from tasks.memory import writeups


class Command(BaseCommand):
    """The entry point starts it under a supervisor, which passes --role."""

    help = extra_worker.DESCRIPTION
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--role", choices=["main", "extra"], required=True, help=SUPPRESS)

    def handle(self, *args: Any, role: str, **options: Any) -> None:
        if role == "main":
            _do_everything()
        else:
            _run_turns()


def _do_everything() -> None:
    autodiscover_modules("jobs")
    with locks.hold("worker", wait=10, busy="Another worker is using this data folder."):
        lifeline.begin("worker", first_steps.take)
        cloning.recover()
        logins.drop_unfinished()
        sweep_at_start()
        writeups.recover()
        second_opinions.recover()
        settling.settle_interrupted()
        with background.watching():
            lifeline.report_ready()
            jobs.consume()


def _run_turns() -> None:
    stopping = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    lifeline.begin(f"worker-{socket.gethostname()}")
    git.require_supported_version()
    pairing.require_as_served()
    if upgrade.is_behind():
        raise Refusal("older_database", "This version is newer than `serve`. Upgrade that first.")
    jobs.require_queue()
    with background.watching(is_extra=True):
        lifeline.report_ready()
        stopping.wait()
