import json
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand

from agents import connections
from orchestrator.core import auth, git, jobs
from orchestrator.core.models import Credential
from orchestrator.site.database import pairing, upgrade
from orchestrator.site.sample import workspace


class Command(BaseCommand):
    help = "Run by `serve`: readies the database, and prints this run's login links."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        connections.withhold_from_children()
        git.require_supported_version()
        upgrade.migrate_if_needed()
        jobs.require_queue()
        if settings.ON_POSTGRESQL:
            pairing.note_path()
        connections.mark_unchecked()
        if settings.DEMO_WORKSPACE:
            workspace.create()
        auth.revoke_links()
        secret = auth.issue(Credential.Kind.LOGIN_LINK)
        links = {
            "public": settings.PUBLIC_URL and f"{settings.PUBLIC_URL}/login?token={secret}",
            "printed": auth.local_link(secret),
            # A browser's command line shows in the process list, so its link works only once.
            "opened": auth.local_link(auth.issue(Credential.Kind.ONE_TIME_LINK)),
        }
        self.stdout.write(json.dumps(links))
