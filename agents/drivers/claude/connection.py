import asyncio
import json
import os
import subprocess
from pathlib import Path
from typing import Any

from agents.contract import Account, Connection, ModelChoice, Workplace
from agents.drivers.claude import cli


def check(account: Account) -> Connection:
    answer = subprocess.run(
        [cli.path(), "auth", "status"],
        cwd="/",
        env={**os.environ, **cli.environment(account)},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=20,
    )
    status = json.loads(answer.stdout)
    if not status.get("loggedIn"):
        return Connection(False)
    return Connection(True, _billing(status), asyncio.run(_models(account)))


def _billing(status: dict[str, Any]) -> str:
    if status.get("apiProvider", "firstParty") != "firstParty":
        return f"Billed by your cloud provider ({status['apiProvider']})."
    if status.get("apiKeySource") or status.get("authMethod") == "api_key":
        return "Billed per token, to an API key."
    if os.environ.get("ANTHROPIC_AUTH_TOKEN"):
        return "Billed by the gateway that ANTHROPIC_AUTH_TOKEN belongs to."
    return "Uses your Claude subscription."


async def describe(place: Workplace) -> dict[str, Any]:
    """What the CLI offers there. This runs no hook and starts no MCP server."""
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient  # slow, so imported late

    options = ClaudeAgentOptions(
        cwd=place.directory,
        env=cli.environment(place.account),
        setting_sources=cli.setting_sources(place.trusted),
        settings=json.dumps({"disableAllHooks": True}),
        strict_mcp_config=True,
    )
    async with ClaudeSDKClient(options) as client:
        info = await client.get_server_info()
    return info or {}


async def _models(account: Account) -> tuple[ModelChoice, ...]:
    info = await describe(Workplace(Path("/"), account=account))
    return tuple(
        ModelChoice(
            model["value"],
            model["displayName"],
            tuple(model.get("supportedEffortLevels", ())),
            is_default=model["value"] == "default",
        )
        for model in info.get("models", ())
    )
