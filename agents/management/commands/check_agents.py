from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from agents import connections, registry


class Command(BaseCommand):
    help = "Checks which agents are connected, and what pays for their turns."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("agents", nargs="*", metavar="agent", help="default: all of them")

    def handle(self, *args: Any, agents: list[str], **options: Any) -> None:
        connections.withhold_from_children()
        for driver in map(
            registry.get, agents or [each.driver.id for each in connections.agents()]
        ):
            found = connections.check(driver)
            state = "connected" if found.connected else "not connected"
            self.stdout.write(f"{driver.label}: {state}. {found.billing}".strip())
