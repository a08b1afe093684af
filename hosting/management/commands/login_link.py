from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from hosting.database import pairing
from orchestrator.core import auth
from orchestrator.core.errors import Refusal
from orchestrator.core.models import Credential


class Command(BaseCommand):
    help = "Prints a link that logs one browser in, within five minutes."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        if not settings.HOME.address_file.exists():
            raise Refusal("not_serving", f"Orchestrator is not running on {settings.HOME.path}.")
        pairing.require_own_database()
        address = settings.HOME.address_file.read_text()
        self.stdout.write(address + auth.local_link(auth.issue(Credential.Kind.ONE_TIME_LINK)))
