"""Facts about the bundled CLI that do not need the SDK, which is slow to import."""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from functools import cache, reduce
from importlib.metadata import distribution
from operator import getitem
from pathlib import Path
from typing import Any

from agents.contract import Account


@cache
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


def setting_sources(trusted: bool) -> list[Any]:
    return ["user", "project", "local"] if trusted else ["user"]


def settings_values(directory: Path, trusted: bool, *keys: str) -> Iterator[Any]:
    """What each settings file has under these nested keys, the one that ranks highest first."""
    own = [directory / ".claude" / name for name in ("settings.local.json", "settings.json")]
    for file in [*(own if trusted else ()), config_folder() / "settings.json"]:
        with suppress(OSError, ValueError, KeyError, TypeError):
            yield reduce(getitem, keys, json.loads(file.read_text(encoding="utf-8-sig")))
