"""`mcp`: a stdio MCP server for the person's own client, which forwards to a running instance."""

import asyncio
import json
import os
import urllib.error
import urllib.request
from argparse import ArgumentParser
from typing import Any

from agents.bridge import stdio
from orchestrator.core.errors import BadInput
from orchestrator.core.home import Home

DESCRIPTION = (
    "Lets your own MCP client list, file and read tasks. It needs ORCH_MCP_TOKEN, from "
    "`orchestrator token --mcp`, and ORCH_URL if Orchestrator runs on another machine."
)


def main(arguments: list[str]) -> None:
    ArgumentParser(prog="orchestrator mcp", description=DESCRIPTION).parse_args(arguments)
    if not (token := os.environ.get("ORCH_MCP_TOKEN", "").strip()):
        raise BadInput("no_token", "Set ORCH_MCP_TOKEN to what `orchestrator token --mcp` prints.")
    asyncio.run(stdio.serve(lambda **call: asyncio.to_thread(_forward, token, call)))


def _address() -> str:
    """The instance's URL. It is read for each call, since the port can change between starts."""
    try:
        named = os.environ.get("ORCH_URL", "").strip().rstrip("/")
        return named or Home.from_environment().address_file.read_text()
    except FileNotFoundError:
        raise ConnectionError("Orchestrator is not running.") from None


def _forward(token: str, call: dict[str, Any]) -> dict[str, Any]:
    # Ignore any proxy set in the environment, which would see the token.
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        request = urllib.request.Request(
            f"{_address()}/api/mcp", json.dumps(call).encode() if call else None
        )
        request.add_unredirected_header("Authorization", f"Bearer {token}")
        with opener.open(request, timeout=30) as response:
            reply: dict[str, Any] = json.load(response)
    except urllib.error.HTTPError as refusal:
        raise ConnectionError(f"{refusal}: {refusal.read(1000).decode(errors='replace')}") from None
    except ValueError as error:
        raise ConnectionError(f"That is not Orchestrator's address: {error}") from None
    return reply
