"""Any agent that speaks the Agent Client Protocol, started by a command that the person gives."""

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
    Setting,
    TurnRequest,
    Workplace,
)
from agents.drivers.acp import own_folders
from agents.events import FailureKind, Session, TurnFailed
from agents.sessions import Command, History, SavedSession


class AcpDriver(Driver):
    id = "acp"
    label = "ACP agent"
    # In ACP the agent decides when to ask for permission, so a mode only decides our answers.
    capabilities = Capabilities(
        modes=(
            ModeSupport(Mode.AUTO, "Whatever it asks is allowed."),
            ModeSupport(Mode.ASK, "You answer what it asks; its own settings decide what that is."),
            ModeSupport(
                Mode.PLAN, "Uses its own plan mode, and whatever it asks to change is denied."
            ),
        ),
        commands=True,
        sessions=True,
        settings=(
            Setting(
                "command",
                "Command",
                "starts any Agent Client Protocol agent",
                example="opencode acp",
            ),
        ),
        settings_paths=(
            *(".gemini", ".qwen", ".opencode", "opencode.json", "opencode.jsonc"),
            *(".claude", ".codex", ".mcp.json"),
        ),
    )

    def _require_trust(self, directory: Path, trusted: bool) -> None:
        found = [name for name in self.capabilities.settings_paths if (directory / name).exists()]
        if found and not trusted:
            raise TurnFailed(
                FailureKind.OTHER,
                f"This repository has agent settings of its own ({', '.join(found)}), and an ACP "
                "agent cannot be told to ignore them. Trust the repository in the project's "
                "settings, or use another agent.",
            )

    async def run_turn(self, request: TurnRequest, host: Host) -> None:
        self._require_trust(request.directory, request.trusted)
        # The SDK is slow to import. Importing it in a thread lets Stop take effect meanwhile.
        turn = await asyncio.to_thread(importlib.import_module, f"{__name__}.turn")
        await turn.run(request, host)

    def list_commands(self, place: Workplace) -> list[Command]:
        from agents.drivers.acp import sessions

        self._require_trust(place.directory, place.trusted)
        return asyncio.run(sessions.list_commands(place))

    def list_sessions(self, place: Workplace) -> list[SavedSession]:
        from agents.drivers.acp import sessions

        self._require_trust(place.directory, place.trusted)
        return asyncio.run(sessions.list_sessions(place))

    def copy_session(self, place: Workplace, session: Session) -> Session:
        from agents.drivers.acp import sessions

        self._require_trust(place.directory, place.trusted)
        return asyncio.run(sessions.copy(place, session))

    def read_session(self, place: Workplace, session: Session) -> History:
        from agents.drivers.acp import sessions

        self._require_trust(place.directory, place.trusted)
        return asyncio.run(sessions.read(place, session))

    def private_paths(self) -> Sequence[Path]:
        return own_folders.of_all()

    def check_connection(self, account: Account) -> Connection:
        from agents.drivers.acp import connection

        return connection.check(account)
