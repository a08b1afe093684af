"""Which agents are connected."""

import logging
import shlex
import subprocess
from dataclasses import dataclass

from django.conf import settings
from django.utils import timezone

from agents import registry
from agents.contract import Connection, Driver
from agents.models import AgentChanged, AgentStatus
from orchestrator.core import db, environment, events, locks, processes

CHECK_SECONDS = 60

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Agent:
    driver: Driver
    status: AgentStatus

    @property
    def login_command(self) -> str:
        return shlex.join(self.driver.login_command())

    @property
    def ignored_keys(self) -> list[str]:
        return list(filter(environment.was_withheld, self.driver.capabilities.api_key_variables))


def withhold_from_children() -> None:
    """Call once, before this process starts an agent, a hook or any other program."""
    environment.withhold(also=() if settings.ALLOW_API_KEY_ENV else registry.api_key_variables())


def agents() -> list[Agent]:
    known = {status.agent: status for status in AgentStatus.objects.all()}
    return [Agent(each, known.get(each.id) or AgentStatus()) for each in registry.offered()]


def preferred_agent() -> str:
    """The first agent that is connected, or else the first one."""
    return min(agents(), key=lambda agent: not agent.status.connected).driver.id


def mark_unchecked() -> None:
    with db.write():
        AgentStatus.objects.update(checked_at=None)


def ensure_checked() -> None:
    """Check in a short-lived process, so that no SDK stays in this one's memory."""
    with locks.hold("check-agents", wait=CHECK_SECONDS, busy="The agents are still being checked."):
        if not all(agent.status.checked_at for agent in agents()):
            subprocess.run(
                processes.own_command("check_agents"),
                env=environment.for_own_command(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                timeout=CHECK_SECONDS,
                check=True,
            )


def check(driver: Driver) -> Connection:
    try:
        found = driver.check_connection()
    except Exception as error:
        logger.exception("Checking %s failed", driver.id)
        found = Connection(False, f"The check failed: {error}")
    facts = {"connected": found.connected, "billing": found.billing, "checked_at": timezone.now()}
    with db.write():
        status, _ = AgentStatus.objects.update_or_create(agent=driver.id, defaults=facts)
        events.publish(AgentChanged(status.pk))
    return found
