import asyncio
import tempfile
from pathlib import Path
from typing import Any

from agents.contract import Account, Connection
from agents.drivers.acp import choices, process
from agents.events import TurnFailed


def check(account: Account) -> Connection:
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as empty:
        try:
            return asyncio.run(_open_a_session(account, Path(empty)))
        except TurnFailed as failure:
            return Connection(False, failure.message)


async def _open_a_session(account: Account, directory: Path) -> Connection:
    """Test the connection by opening a session, which an agent refuses if it needs a login."""

    async def ignore(method: str, params: Any, is_notification: bool) -> None:
        pass

    async with process.start(account, directory, {}, ignore) as (agent, _), asyncio.timeout(30):
        session = await agent.send_request("session/new", {"cwd": str(directory), "mcpServers": []})
    return Connection(True, "Billed however the agent itself is set up.", choices.models(session))
