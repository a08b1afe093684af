"""Codex, through openai-codex and the app server that it bundles."""

import asyncio
import importlib
from collections.abc import Sequence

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
from agents.drivers.codex import cli


class CodexDriver(Driver):
    id = "codex"
    label = "Codex"
    capabilities = Capabilities(
        modes=(
            ModeSupport(
                Mode.AUTO,
                sandboxed=True,
                network=True,
                summary="Reads anything, writes only in the worktree, and asks to do more.",
            ),
            ModeSupport(
                Mode.ASK,
                sandboxed=True,
                network=False,
                summary="Asks before each edit and command. What you allow may leave the sandbox.",
            ),
            ModeSupport(
                Mode.PLAN,
                sandboxed=True,
                network=False,
                summary="Reads and searches; the sandbox lets nothing be written.",
            ),
        ),
        steering=True,
        one_shots=True,
        takes_api_key=True,
        settings_paths=(".codex",),
        api_key_variables=("OPENAI_API_KEY", "CODEX_API_KEY"),
    )

    async def run_turn(self, request: TurnRequest, host: Host) -> None:
        # The SDK takes a second to import. Importing it in a thread lets Stop work meanwhile.
        turn = await asyncio.to_thread(importlib.import_module, f"{__name__}.turn")
        await turn.run(request, host)

    def check_connection(self, account: Account) -> Connection:
        from agents.drivers.codex import connection

        return connection.check(account)

    def login_command(self) -> Sequence[str]:
        return (cli.path(), "login", "--device-auth")

    def logout_command(self) -> Sequence[str]:
        return (cli.path(), "logout")
