from typing import Any

from django.core.management.base import BaseCommand

from agents import connections, registry


class Command(BaseCommand):
    help = "Checks which agents are connected, and what pays for their turns."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        connections.withhold_from_children()
        for driver in registry.offered():
            found = connections.check(driver)
            state = "connected" if found.connected else "not connected"
            self.stdout.write(f"{driver.label}: {state}. {found.billing}".strip())
