"""Connecting an agent, and the person's settings for agents."""

import subprocess
from collections.abc import Callable
from typing import Any

from agents import accounts, connections, one_shots
from agents.contract import Driver
from agents.models import AgentChanged, Preferences
from orchestrator.core import db, events
from orchestrator.core.errors import Refusal

# Hooks that are called with the agent's id once its login is known to work again.
AFTER_RECONNECT: list[Callable[[str], None]] = []

_VERIFICATION = one_shots.Prompt("verification", "Reply with the one word OK.", seconds=60)


def check_again(driver: Driver) -> bool:
    """Check the agent's connection again, and return whether it is connected."""
    connections.update(driver, checked_at=None)
    connections.ensure_checked(driver.id)
    return connections.get(driver.id).status.connected


def verify(driver: Driver) -> None:
    """Prove the login with a real request, and resume whatever was waiting for it."""
    if not check_again(driver):
        raise Refusal("not_connected", f"{driver.label} is not signed in. Sign in under Settings.")
    if driver.capabilities.one_shots:
        try:
            one_shots.run(driver, _VERIFICATION)
        except Refusal as refusal:
            message = f"A test request to {driver.label} failed: {refusal.message}"
            raise Refusal("verification_failed", message, retryable=True) from refusal
    announce_reconnected(driver)


def announce_reconnected(driver: Driver) -> None:
    for listener in AFTER_RECONNECT:
        listener(driver.id)


def save_key(driver: Driver, key: str) -> None:
    if not driver.capabilities.takes_api_key:
        raise Refusal("no_api_key", f"{driver.label} takes no API key.")
    accounts.store_key(driver, key)
    check_again(driver)
    announce_reconnected(driver)


def remove_key(driver: Driver) -> None:
    accounts.remove_key(driver)
    check_again(driver)


def sign_out(driver: Driver) -> None:
    if not (command := driver.logout_command()):
        raise Refusal("no_login", f"{driver.label} has no sign-in that Orchestrator can end.")
    try:
        done = subprocess.run(
            command, cwd="/", stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=60
        )
    except subprocess.TimeoutExpired:
        raise Refusal("sign_out_failed", "Signing out did not finish in a minute.") from None
    check_again(driver)
    if done.returncode:
        raise Refusal(
            "sign_out_failed", f"Signing out failed: {done.stderr or done.stdout}".strip()
        )


def save_settings(driver: Driver, values: dict[str, str]) -> None:
    connections.update(driver, settings=values, connected=False, billing="", model_choices=[])
    check_again(driver)


def save_preferences(**values: Any) -> None:
    with db.write(durable=True):
        Preferences.objects.update_or_create(pk=1, defaults=values)
        events.publish(AgentChanged(0))
