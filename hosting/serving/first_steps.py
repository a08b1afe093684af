"""What is done once for each `serve`, before anything else touches the database."""

import logging

from django.conf import settings

from agents import connections
from hosting.database import pairing, upgrade
from hosting.sample import workspace
from orchestrator.core import auth, git
from orchestrator.core.jobs import queues
from orchestrator.core.models import Credential
from orchestrator.core.sandbox import probe


def take() -> dict[str, str]:
    """Prepare the database, and return this run's login links."""
    git.require_supported_version()
    upgrade.migrate_if_needed()
    queues.require_reachable()
    if settings.ON_POSTGRESQL:
        pairing.note_path()
    connections.mark_unchecked()
    if fault := probe.fault():
        logging.getLogger(__name__).warning(fault)
    if settings.DEMO_WORKSPACE:
        workspace.create()
    auth.revoke_links()
    secret = auth.issue(Credential.Kind.LOGIN_LINK)
    return {
        "public": settings.PUBLIC_URL and f"{settings.PUBLIC_URL}/login?token={secret}",
        "printed": auth.local_link(secret),
        # A browser's command line shows in the process list, so its link works only once.
        "opened": auth.local_link(auth.issue(Credential.Kind.ONE_TIME_LINK)),
    }
