from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from agents import connections
from hosting.backups import saving
from hosting.database import upgrade
from orchestrator.core.errors import Refusal


class Command(BaseCommand):
    help = "Writes one archive of the database, the uploads and each repository's task work."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        connections.withhold_from_children()  # git runs the repository's hooks and filters
        if not (settings.HOME.database.exists() or settings.HOME.database_mark.exists()):
            raise Refusal("nothing_to_back_up", f"{settings.HOME.path} holds no data.")
        upgrade.migrate_if_needed()
        file = file.expanduser().resolve()
        saving.save(file, self.stderr.write)
        self.stdout.write(f"Wrote {file}.")
