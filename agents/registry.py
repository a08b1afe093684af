"""The drivers. No other module outside `agents/drivers/` names one."""

from dataclasses import replace
from pathlib import Path

from django.conf import settings

from agents.contract import Driver
from agents.drivers.acp import AcpDriver
from agents.drivers.claude import ClaudeDriver
from agents.drivers.codex import CodexDriver
from agents.drivers.demo import DemoDriver
from orchestrator.core.errors import NotFound, Refusal
from orchestrator.core.sandbox import defaults
from orchestrator.core.sandbox.policy import Access, Policy

DRIVERS: tuple[Driver, ...] = (ClaudeDriver(), CodexDriver(), AcpDriver(), DemoDriver())


def available() -> list[Driver]:
    """The drivers of this instance, set up or not, the preferred one first."""
    if settings.DEMO_WORKSPACE:
        return sorted(DRIVERS, key=lambda driver: not driver.capabilities.scripted)
    return [each for each in DRIVERS if settings.DEMO_AGENT or not each.capabilities.scripted]


def get(agent: str) -> Driver:
    for driver in available():
        if driver.id == agent:
            return driver
    raise Refusal("unknown_agent", f"The agent “{agent}” is not available. Choose another one.")


def find(agent: str) -> Driver:
    """Like `get`, for an agent named in a URL: an unknown agent is a 404."""
    try:
        return get(agent)
    except Refusal as refusal:
        raise NotFound("not_found", refusal.message) from None


def label(agent: str) -> str:
    """The display name of an agent id, even if that agent is no longer available."""
    return next((driver.label for driver in DRIVERS if driver.id == agent), agent)


def can_steer(agent: str) -> bool:
    return any(driver.id == agent and driver.capabilities.steering for driver in DRIVERS)


def api_key_variables() -> list[str]:
    return [name for driver in DRIVERS for name in driver.capabilities.api_key_variables]


def base_policy(temporary: Path) -> Policy:
    """The machine's sandbox policy, with every agent's login out of reach too."""
    policy = defaults.machine_policy(temporary)
    logins = [name for driver in DRIVERS for name in driver.capabilities.login_variables]
    policy = replace(policy, withheld=policy.withheld.union(api_key_variables(), logins))
    private = (path for driver in DRIVERS for path in driver.private_paths())
    return policy.with_rules(Access.NONE, private)
