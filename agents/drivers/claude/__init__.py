"""Claude Code, through claude-agent-sdk and the CLI that it bundles."""

import asyncio
import importlib
from collections.abc import Sequence
from pathlib import Path

from agents.contract import (
    Account,
    Capabilities,
    Connection,
    Driver,
    Host,
    Mode,
    ModeSupport,
    TurnRequest,
)
from agents.drivers.claude import cli


class ClaudeDriver(Driver):
    id = "claude"
    label = "Claude Code"
    capabilities = Capabilities(
        modes=(
            ModeSupport(
                Mode.AUTO, "Edits and runs commands freely, and asks to leave the sandbox."
            ),
            ModeSupport(Mode.ASK, "Asks before each edit, and each command that is not read-only."),
            ModeSupport(Mode.PLAN, "Reads and searches; edits and writing commands are denied."),
        ),
        steering=True,
        one_shots=True,
        takes_api_key=True,
        login_takes_code=True,
        settings_paths=(".claude", ".mcp.json"),
        api_key_variables=cli.key_variables(),
        login_variables=("ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
    )

    async def run_turn(self, request: TurnRequest, host: Host) -> None:
        # The SDK takes a second to import. Importing it in a thread lets Stop work meanwhile.
        turn = await asyncio.to_thread(importlib.import_module, f"{__name__}.turn")
        await turn.run(request, host)

    def check_connection(self, account: Account) -> Connection:
        from agents.drivers.claude import connection

        return connection.check(account)

    def private_paths(self) -> Sequence[Path]:
        return (cli.config_folder(), Path.home() / ".claude", Path.home() / ".claude.json")

    def login_command(self) -> Sequence[str]:
        return (str(cli.path()), "auth", "login", "--claudeai")

    def logout_command(self) -> Sequence[str]:
        return (str(cli.path()), "auth", "logout")
