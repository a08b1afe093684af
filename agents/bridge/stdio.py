"""The agent's end of the bridge: the MCP server that `orchestrator bridge` runs."""

import asyncio
import itertools
import json
import os
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import Any

from mcp import MCPError, types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from agents.bridge import LONGEST_LINE, SOCKET_VARIABLE, TOKEN_VARIABLE

_PROGRESS_SECONDS = 15


async def _forward(**request: Any) -> dict[str, Any]:
    reader, writer = await asyncio.open_unix_connection(
        os.environ[SOCKET_VARIABLE], limit=LONGEST_LINE
    )
    with closing(writer):
        writer.write(json.dumps({**request, "token": os.environ[TOKEN_VARIABLE]}).encode() + b"\n")
        reply: dict[str, Any] = json.loads(
            await reader.readline() or '{"error": "The turn is over."}'
        )
    if "error" in reply:
        raise ConnectionError(reply["error"])
    return reply


async def _keep_alive(context: Any) -> None:
    """Report progress: clients time out a silent call, and a person may take hours to answer."""
    for beat in itertools.count(1):
        await asyncio.sleep(_PROGRESS_SECONDS)
        await context.session.report_progress(beat)


async def serve(forward: Callable[..., Awaitable[dict[str, Any]]]) -> None:
    """Serve MCP on stdio. `forward()` lists the tools, and `forward(name, arguments)` calls one."""

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        try:
            specs = (await forward())["tools"]
        except OSError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        return types.ListToolsResult(tools=[_tool(**spec) for spec in specs])

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        alive = asyncio.create_task(_keep_alive(context))
        try:
            result = await forward(name=params.name, arguments=params.arguments or {})
        except OSError as error:
            result = {"text": f"The call did not go through: {error}", "failed": True}
        finally:
            alive.cancel()
        return types.CallToolResult(
            content=[types.TextContent(text=result["text"])], is_error=result["failed"]
        )

    server = Server("orchestrator", on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):
        await server.run(incoming, outgoing, server.create_initialization_options())


def _tool(name: str, description: str, schema: dict[str, Any]) -> types.Tool:
    return types.Tool(name=name, description=description, input_schema=schema)


def main() -> None:
    asyncio.run(serve(_forward))
