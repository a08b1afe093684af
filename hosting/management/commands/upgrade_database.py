from typing import Any

from django.core.management.base import BaseCommand

from hosting.database import upgrade


class Command(BaseCommand):
    help = "Run by the other commands: saves a copy of the database, and migrates it."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        upgrade.back_up_and_migrate()
