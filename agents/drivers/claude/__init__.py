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
    Workplace,
)
from agents.drivers.claude import cli
from agents.events import Session
from agents.sessions import Command, History, SavedSession
from orchestrator.core import environment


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
        commands=True,
        sessions=True,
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

    def list_commands(self, place: Workplace) -> list[Command]:
        from agents.drivers.claude import commands

        return commands.list_commands(place)

    def list_sessions(self, place: Workplace) -> list[SavedSession]:
        from agents.drivers.claude import sessions

        return sessions.list_sessions(place)

    def copy_session(self, place: Workplace, session: Session) -> Session:
        from agents.drivers.claude import sessions

        return sessions.copy(place, session)

    def read_session(self, place: Workplace, session: Session) -> History:
        from agents.drivers.claude import sessions

        return sessions.read(place, session)

    def resume_command(self, session: Session) -> Sequence[str]:
        return (
            *environment.passing_on("CLAUDE_CONFIG_DIR"),
            str(cli.path()),
            "--resume",
            session.id,
        )

    def private_paths(self) -> Sequence[Path]:
        return (cli.config_folder(), Path.home() / ".claude", Path.home() / ".claude.json")

    def login_command(self) -> Sequence[str]:
        return (str(cli.path()), "auth", "login", "--claudeai")

    def logout_command(self) -> Sequence[str]:
        return (str(cli.path()), "auth", "logout")
