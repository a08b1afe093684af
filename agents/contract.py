"""What Orchestrator asks of a coding agent. A driver knows no task, project or database."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Protocol

from agents.events import AgentEvent, Permission, Question, Session, Verdict


class Mode(StrEnum):
    AUTO = "auto"
    ASK = "ask"
    PLAN = "plan"

    @property
    def label(self) -> str:
        return {"auto": "Auto-run", "ask": "Ask", "plan": "Plan"}[self]


@dataclass(frozen=True)
class ModeSupport:
    """What one mode really means with one agent."""

    mode: Mode
    sandboxed: bool
    network: bool
    summary: str


@dataclass(frozen=True)
class Capabilities:
    modes: tuple[ModeSupport, ...]
    scripted: bool = False
    # A repository's files and folders through which it could make this agent run commands.
    settings_paths: tuple[str, ...] = ()
    # Variables that would replace the person's subscription with pay-per-token billing.
    api_key_variables: tuple[str, ...] = ()


@dataclass(frozen=True)
class Connection:
    connected: bool
    billing: str = ""  # what pays for turns, or why the agent is not connected


@dataclass(frozen=True)
class TurnRequest:
    directory: Path
    prompt: str
    mode: Mode = Mode.AUTO
    session: Session | None = None
    instructions: str = ""
    trusted: bool = False  # whether the repository's own agent hooks and settings may run
    also_writable: tuple[Path, ...] = ()  # what a sandbox must open for `git commit` to work
    environment: Mapping[str, str] = field(default_factory=dict)


class Host(Protocol):
    """A driver's way to the person. `report` may be called from any thread."""

    def report(self, event: AgentEvent) -> None: ...

    async def ask(self, questions: Sequence[Question]) -> Sequence[str]:
        """One reply for each question."""

    async def request(self, permission: Permission) -> Verdict: ...


class Driver(ABC):
    id: str
    label: str
    capabilities: Capabilities

    @abstractmethod
    async def run_turn(self, request: TurnRequest, host: Host) -> None:
        """Run one turn to its end, or raise `TurnFailed`. Cancelling it means Stop.

        Every process that it starts must have `request.environment`.
        """

    @abstractmethod
    def check_connection(self) -> Connection:
        """Whether a turn could run now. It must not spend a model request."""

    def login_command(self) -> Sequence[str]:
        """What the person runs in a terminal to connect this agent."""
        return ()
