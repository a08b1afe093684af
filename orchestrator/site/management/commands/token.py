from typing import Any

from django.core.management.base import BaseCommand

from orchestrator.core import auth
from orchestrator.core.models import Credential
from orchestrator.site.serving import upgrade


class Command(BaseCommand):
    help = "Prints a new API token. Delete it under Credentials in the admin to revoke it."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        upgrade.migrate_if_needed()
        self.stdout.write(auth.issue(Credential.Kind.API_TOKEN))
