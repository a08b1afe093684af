import asyncio
from pathlib import Path

from mcp import Client, StdioServerParameters, stdio_client, types

from agents import tools
from agents.bridge import SOCKET_VARIABLE, endpoint
from agents.contract import ToolResult, TurnRequest

REQUEST = TurnRequest(Path("/"), "", tools=tuple(tool.spec for tool in tools.REGISTRY))


class Host:
    def __init__(self):
        self.calls = []

    async def call_tool(self, name, arguments):
        self.calls.append(name)
        return ToolResult("Called.")


async def call(bridge, **changes):
    command, *arguments = bridge.command
    server = StdioServerParameters(
        command=command, args=arguments, env={**bridge.environment, **changes}
    )
    async with Client(stdio_client(server)) as client:
        result = await client.session.send_request(
            types.CallToolRequest(params=types.CallToolRequestParams(name="ask_user")),
            types.CallToolResult,
        )
    return result.content[0].text, result.is_error


def test_a_token_opens_only_its_own_turn_and_only_while_that_runs():
    async def scenario():
        mine, theirs = Host(), Host()
        async with (
            endpoint.serve(REQUEST, mine) as bridge,
            endpoint.serve(REQUEST, theirs) as other,
        ):
            assert await call(bridge) == ("Called.", False)
            text, failed = await call(
                bridge, **{SOCKET_VARIABLE: other.environment[SOCKET_VARIABLE]}
            )
            assert (failed, "does not belong to this turn" in text) == (True, True)
        text, failed = await call(bridge)
        assert (failed, text.startswith("The call did not go through")) == (True, True)
        assert (mine.calls, theirs.calls) == (["ask_user"], [])

    asyncio.run(scenario())
