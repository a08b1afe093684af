"""Codex, through openai-codex and the app server that it bundles."""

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
from agents.drivers.codex import cli
from agents.events import Session
from agents.sessions import Command, History, SavedSession
from orchestrator.core import environment

_NO_DAEMON = "--no-daemon"  # a shared server would keep the thread open after the person has left


class CodexDriver(Driver):
    id = "codex"
    label = "Codex"
    capabilities = Capabilities(
        modes=(
            ModeSupport(
                Mode.AUTO, "Edits and runs commands freely, and asks to leave the sandbox."
            ),
            ModeSupport(Mode.ASK, "Asks before each edit and command.", network=False),
            ModeSupport(
                Mode.PLAN, "Reads and searches; it cannot change the worktree.", network=False
            ),
        ),
        steering=True,
        one_shots=True,
        commands=True,
        sessions=True,
        takes_api_key=True,
        login_hint="First allow device code sign-in, in ChatGPT’s security settings.",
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

    def list_commands(self, place: Workplace) -> list[Command]:
        from agents.drivers.codex import commands

        return commands.list_commands(place)

    def list_sessions(self, place: Workplace) -> list[SavedSession]:
        from agents.drivers.codex import sessions

        return sessions.list_sessions(place)

    def copy_session(self, place: Workplace, session: Session) -> Session:
        from agents.drivers.codex import sessions

        return sessions.copy(place, session)

    def read_session(self, place: Workplace, session: Session) -> History:
        from agents.drivers.codex import sessions

        return sessions.read(place, session)

    def resume_command(self, session: Session) -> Sequence[str]:
        # The thread remembers our sandbox's profile, which the person's settings do not have.
        usual_sandbox = ("--config", 'default_permissions=":workspace"')
        own_folder = environment.passing_on("CODEX_HOME")
        return (*own_folder, cli.path(), "resume", session.id, *usual_sandbox, _NO_DAEMON)

    def private_paths(self) -> Sequence[Path]:
        return (cli.config_folder(), Path.home() / ".codex")

    def login_command(self) -> Sequence[str]:
        return (cli.path(), "login", "--device-auth")

    def logout_command(self) -> Sequence[str]:
        return (cli.path(), "logout")
