"""Facts about the bundled CLI that do not need the SDK, which is slow to import."""

import os
from importlib.metadata import distribution
from pathlib import Path

from agents.contract import Account


def path() -> Path:
    bundled = distribution("claude-agent-sdk").locate_file("claude_agent_sdk/_bundled/claude")
    return Path(str(bundled))


def key_variables() -> tuple[str, ...]:
    # If a gateway's URL is set, ANTHROPIC_AUTH_TOKEN is that gateway's login and must be kept.
    if os.environ.get("ANTHROPIC_BASE_URL"):
        return ("ANTHROPIC_API_KEY",)
    return ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")


def environment(account: Account) -> dict[str, str]:
    return {"ANTHROPIC_API_KEY": account.api_key} if account.api_key else {}


def config_folder() -> Path:
    return Path(os.environ.get("CLAUDE_CONFIG_DIR") or Path.home() / ".claude")
