"""The turn's end of the bridge: a socket that answers one JSON line with one JSON line."""

import asyncio
import json
import secrets
import tempfile
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import asdict, dataclass
from typing import Any

from agents.bridge import LONGEST_LINE, SOCKET_VARIABLE, TOKEN_VARIABLE
from agents.contract import Host, TurnRequest
from orchestrator.core.processes import own_command


@dataclass(frozen=True)
class Bridge:
    """How the agent is to start the MCP server."""

    command: Sequence[str]
    environment: Mapping[str, str]


@asynccontextmanager
async def serve(request: TurnRequest, host: Host) -> AsyncIterator[Bridge]:
    token = secrets.token_urlsafe(32)

    async def answer(asked: dict[str, Any]) -> dict[str, Any]:
        if not secrets.compare_digest(str(asked.get("token")).encode(), token.encode()):
            return {"error": "This token does not belong to this turn."}
        if "name" not in asked:
            return {"tools": [asdict(spec) for spec in request.tools]}
        return asdict(await host.call_tool(asked["name"], asked["arguments"]))

    async def on_connection(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # This coroutine is cancelled if the turn ends while a tool is waiting.
        with closing(writer), suppress(ConnectionError, ValueError, asyncio.CancelledError):
            reply = await answer(json.loads(await reader.readline()))
            writer.write(json.dumps(reply).encode() + b"\n")
            await writer.drain()

    # Not under TMPDIR, which can be longer than a socket's path may be.
    with tempfile.TemporaryDirectory(prefix="orchestrator-", dir="/tmp") as folder:
        path = f"{folder}/tools"
        with closing(await asyncio.start_unix_server(on_connection, path, limit=LONGEST_LINE)):
            variables = {**request.environment, SOCKET_VARIABLE: path, TOKEN_VARIABLE: token}
            yield Bridge(own_command("bridge"), variables)
