from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from agents import connections
from hosting.backups import restoring


def _move(text: str) -> tuple[Path, Path]:
    old, _, new = (part.strip() for part in text.partition("="))
    if not old or not new:
        raise ArgumentTypeError(f"“{text}” is not OLD=NEW")
    return Path(old).expanduser(), Path(new).expanduser().resolve()


class Command(BaseCommand):
    help = "Fills an empty data folder from a backup."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--map",
            dest="moves",
            type=_move,
            action="append",
            default=[],
            metavar="OLD=NEW",
            help="where a repository is now; a NEW that does not exist is made from the backup",
        )

    def handle(
        self, *args: Any, file: Path, moves: list[tuple[Path, Path]], **options: Any
    ) -> None:
        connections.withhold_from_children()  # git runs the repository's hooks and filters
        restoring.restore(file.expanduser(), dict(moves), self.stdout.write)
        self.stdout.write(f"Restored to {settings.HOME.path}.")
