"""Which agents are connected, and what each offers."""

import logging
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from typing import Any

from django.conf import settings
from django.utils import timezone

from agents import accounts, meters, registry
from agents.contract import Connection, Driver, ModelChoice
from agents.models import AgentChanged, AgentStatus, Login, Preferences
from orchestrator.core import db, environment, events, locks, processes
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.jobs import queues
from orchestrator.core.jobs.base import Chore

CHECK_SECONDS = 120

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Agent:
    driver: Driver
    status: AgentStatus

    @property
    def is_set_up(self) -> bool:
        return all(value for _, value in self.settings)

    @property
    def settings(self) -> list[tuple[object, str]]:
        wanted = self.driver.capabilities.settings
        return [(setting, self.status.settings.get(setting.name, "")) for setting in wanted]

    @property
    def models(self) -> list[ModelChoice]:
        return [ModelChoice(**choice) for choice in self.status.model_choices]

    @property
    def meters(self) -> list[meters.Meter]:
        return meters.of(self.status)

    def reasoning_levels(self, model: str) -> list[str]:
        found = (each for each in self.models if (each.id == model if model else each.is_default))
        return next((list(each.reasoning_levels) for each in found), [])

    @property
    def has_key(self) -> bool:
        return accounts.has_key(self.driver)

    @property
    def login(self) -> Login | None:
        return Login.objects.filter(agent=self.driver.id).first()

    @property
    def ignored_keys(self) -> list[str]:
        return list(filter(environment.was_withheld, self.driver.capabilities.api_key_variables))


def withhold_from_children() -> None:
    """Call once, before this process starts an agent, a hook or any other program."""
    environment.withhold(also=() if settings.ALLOW_API_KEY_ENV else registry.api_key_variables())


def all_agents() -> list[Agent]:
    known = {status.agent: status for status in AgentStatus.objects.all()}
    return [Agent(each, known.get(each.id) or AgentStatus()) for each in registry.available()]


def agents() -> list[Agent]:
    """The agents that a task may use: those whose required settings are filled in."""
    return [agent for agent in all_agents() if agent.is_set_up]


def get(agent_id: str) -> Agent:
    driver = registry.get(agent_id)
    return Agent(driver, AgentStatus.objects.filter(agent=driver.id).first() or AgentStatus())


def preferred_agent() -> str:
    """The person's default agent, else the first that is connected, else the first."""
    chosen = Preferences.current().default_agent
    if chosen in [agent.driver.id for agent in agents()]:
        return chosen
    if not agents()[0].driver.capabilities.scripted:
        ensure_checked()
    return min(agents(), key=lambda agent: not _is_usable(agent)).driver.id


def _is_usable(agent: Agent) -> bool:
    return agent.status.connected or not agent.status.checked_at


def settle_choices(
    current: tuple[str, str, str], changes: Mapping[str, Any], prefix: str = ""
) -> dict[str, str]:
    """The model and reasoning level after `changes`.

    Changing the agent resets both. Changing the model resets a reasoning level that it lacks.
    """
    agent = changes.get(f"{prefix}agent", current[0])
    model = changes.get(f"{prefix}model", current[1] if agent == current[0] else "")
    kept = current[2] if agent == current[0] else ""
    if kept and model != current[1] and kept not in get(agent).reasoning_levels(model):
        kept = ""
    reasoning = changes.get(f"{prefix}reasoning", kept)
    if (agent, model, reasoning) != current:
        _require_listed(agent, model, reasoning)
    return {f"{prefix}model": model, f"{prefix}reasoning": reasoning}


def _require_listed(agent_id: str, model: str, reasoning: str) -> None:
    if not model and not reasoning:
        return
    if not get(agent_id).models:
        ensure_checked(agent_id)
    agent = get(agent_id)
    for kind, value, listed in (
        ("model", model, [each.id for each in agent.models]),
        ("reasoning level", reasoning, agent.reasoning_levels(model)),
    ):
        if value and value not in listed:
            message = (
                f"{agent.driver.label} has no {kind} “{value}”. "
                f"It offers {', '.join(listed) or 'none'}."
            )
            raise BadInput("unknown_choice", message)


def mark_unchecked() -> None:
    with db.write():
        AgentStatus.objects.update(checked_at=None)


def unchecked() -> list[Driver]:
    return [agent.driver for agent in agents() if not agent.status.checked_at]


def agents_without_waiting() -> list[Agent]:
    """The agents, without waiting for a check. Results reach the page later, through its stream."""
    if unchecked():
        with suppress(Refusal):  # the page is still useful without the check
            queues.request(CHECK_AGENTS)
    return agents()


def ensure_checked(only: str = "") -> None:
    """Check unchecked agents in a short-lived process, so that no SDK stays in our memory."""
    with locks.hold("check-agents", wait=CHECK_SECONDS, busy="The agents are still being checked."):
        if drivers := [driver for driver in unchecked() if only in ("", driver.id)]:
            ids = (driver.id for driver in drivers)
            processes.run_own_command(settings.HOME, "check_agents", *ids, timeout=CHECK_SECONDS)


CHECK_AGENTS = Chore(ensure_checked)


def check(driver: Driver) -> Connection:
    try:
        found = driver.check_connection(accounts.account(driver))
    except Exception as error:
        logger.exception("Checking %s failed", driver.id)
        found = Connection(False, f"The check failed: {error}")
    meters.record(driver.id, found.windows)
    update(
        driver,
        connected=found.connected,
        billing=found.billing,
        model_choices=[asdict(model) for model in found.models],
        checked_at=timezone.now(),
    )
    return found


def update(driver: Driver, **values: object) -> None:
    """Store these facts about an agent, and tell open pages."""
    with db.write(durable=True):
        status, _ = AgentStatus.objects.update_or_create(agent=driver.id, defaults=values)
        events.publish(AgentChanged(status.pk))


def for_one_shots() -> list[Driver]:
    ensure_checked()
    connected = (agent.driver for agent in agents() if agent.status.connected)
    return [driver for driver in connected if driver.capabilities.one_shots]
