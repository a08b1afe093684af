from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from hosting.database import copies, pairing, upgrade
from hosting.serving.serve import claim_data_folder
from orchestrator.core.errors import Refusal


class Command(BaseCommand):
    help = "Fills an empty PostgreSQL database from a SQLite file, and ties the data folder to it."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        if not settings.ON_POSTGRESQL:
            raise Refusal("no_postgresql", "Set DATABASE_URL to the database that is to be filled.")
        file = file.expanduser()
        with claim_data_folder(settings.HOME) as home:
            upgrade.require_known(copies.migrations_in(file), str(file))
            if pairing.own_tables():
                raise Refusal("database_not_empty", "Give DATABASE_URL an empty database.")
            if home.database_mark.exists() and file.resolve() == home.database:
                message = f"{file} is from before the move to PostgreSQL. Use a backup, or pg_dump."
                raise Refusal("stale_database", message)
            copies.load(file)
            pairing.pair()
        self.stdout.write(f"{home.path} now keeps its rows in PostgreSQL. {file} is unchanged.")
