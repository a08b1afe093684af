import sys
from typing import Any

from django.core.management.base import BaseCommand

from agents import connections
from hosting import doctor
from hosting.database import upgrade


class Command(BaseCommand):
    help = "Checks git, the agents, the sandbox, gh, the disk and the repositories."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        connections.withhold_from_children()
        upgrade.migrate_if_needed()
        is_well = True
        for name in doctor.EXAMINATIONS:
            troubles = doctor.troubles(name)
            is_well &= not troubles
            self.stdout.write("\n  ".join([f"{name}:", *troubles]) if troubles else f"{name}: ok")
        sys.exit(0 if is_well else 1)
