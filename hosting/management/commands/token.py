from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand

from hosting.database import upgrade
from orchestrator.core import auth
from orchestrator.core.models import Credential


class Command(BaseCommand):
    help = "Prints a new API token. Revoke it in Settings → Access."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--mcp", action="store_true", help="A token that only `orchestrator mcp` can use."
        )

    def handle(self, *args: Any, mcp: bool, **options: Any) -> None:
        upgrade.migrate_if_needed()
        kind = Credential.Kind.MCP_TOKEN if mcp else Credential.Kind.API_TOKEN
        self.stdout.write(auth.issue(kind))
