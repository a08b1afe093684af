import json
import os
import subprocess
from importlib.metadata import distribution
from pathlib import Path

from agents.contract import Connection


def cli_path() -> Path:
    """The bundled CLI, found without the cost of importing the SDK."""
    bundled = distribution("claude-agent-sdk").locate_file("claude_agent_sdk/_bundled/claude")
    return Path(str(bundled))


def key_variables() -> tuple[str, ...]:
    # Beside a gateway's address, the token is that gateway's setting and not a stray key.
    if os.environ.get("ANTHROPIC_BASE_URL"):
        return ("ANTHROPIC_API_KEY",)
    return ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN")


def check() -> Connection:
    answer = subprocess.run(
        [cli_path(), "auth", "status"],
        cwd="/",
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=20,
    )
    status = json.loads(answer.stdout)
    if not status.get("loggedIn"):
        return Connection(False)
    if status.get("apiProvider", "firstParty") != "firstParty":
        return Connection(True, f"Billed by your cloud provider ({status['apiProvider']}).")
    if status.get("apiKeySource") or status.get("authMethod") == "api_key":
        return Connection(True, "Billed per token, to an API key.")
    if os.environ.get("ANTHROPIC_AUTH_TOKEN"):
        return Connection(True, "Billed by the gateway that ANTHROPIC_AUTH_TOKEN belongs to.")
    return Connection(True, "Uses your Claude subscription.")
