from typing import Any

from django.core.management.base import BaseCommand
from django.utils.module_loading import autodiscover_modules

from agents import logins
from orchestrator.core import jobs, locks
from orchestrator.site.serving import background, lifeline
from projects import cloning
from tasks.diffs import second_opinions
from tasks.jobs import sweep_at_start
from tasks.landing import merge
from tasks.memory import writeups


class Command(BaseCommand):
    help = "Run by `serve`: the turns and the Huey jobs."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        with locks.hold("worker", wait=10, busy="Another worker is using this data folder."):
            lifeline.begin("worker")
            autodiscover_modules("jobs")
            cloning.recover()
            logins.drop_unfinished()
            sweep_at_start()
            writeups.recover()
            second_opinions.recover()
            merge.settle_interrupted()
            with background.watching():
                lifeline.report_ready()
                jobs.consume()
