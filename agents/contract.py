"""What Orchestrator asks of a coding agent. A driver knows no task, project or database."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Protocol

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
class Setting:
    """Something that the person must fill in, in Settings, before the agent can be used."""

    name: str
    label: str
    help: str = ""
    example: str = ""


@dataclass(frozen=True)
class Capabilities:
    modes: tuple[ModeSupport, ...]
    scripted: bool = False
    steering: bool = False  # whether a message can join a running turn
    one_shots: bool = False  # whether it can run read-only, for jobs that nobody watches
    takes_api_key: bool = False
    login_takes_code: bool = False  # whether the person pastes a code back into `login_command`
    settings: tuple[Setting, ...] = ()
    # A repository's files and folders through which it could make this agent run commands.
    settings_paths: tuple[str, ...] = ()
    # Variables that would replace the person's subscription with pay-per-token billing.
    api_key_variables: tuple[str, ...] = ()


@dataclass(frozen=True)
class Account:
    """What the person has entered for one agent."""

    api_key: str = field(default="", repr=False)
    settings: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class ModelChoice:
    id: str
    label: str
    reasoning_levels: tuple[str, ...] = ()
    is_default: bool = False


@dataclass(frozen=True)
class Connection:
    connected: bool
    billing: str = ""  # what pays for turns, or why the agent is not connected
    models: tuple[ModelChoice, ...] = ()


@dataclass(frozen=True)
class Image:
    path: Path
    media_type: str


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: Mapping[str, Any]


@dataclass(frozen=True)
class ToolResult:
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Interjection:
    """A message for the turn that is running."""

    message_id: int
    text: str
    images: tuple[Image, ...] = ()


@dataclass(frozen=True)
class TurnRequest:
    directory: Path
    prompt: str
    images: tuple[Image, ...] = ()
    mode: Mode = Mode.AUTO
    model: str = ""  # empty for the agent's own default, as is `reasoning`
    reasoning: str = ""
    session: Session | None = None
    instructions: str = ""
    tools: tuple[ToolSpec, ...] = ()
    trusted: bool = False  # whether the repository's own agent hooks and settings may run
    one_shot: bool = False  # only read, whatever `mode` says, and keep no session
    also_readable: tuple[Path, ...] = ()  # where attached files are
    also_writable: tuple[Path, ...] = ()  # what a sandbox must open for `git commit` to work
    account: Account = field(default_factory=Account)
    environment: Mapping[str, str] = field(default_factory=dict)


class Host(Protocol):
    """How a driver reaches the person and our tools. `report` may be called from any thread."""

    def report(self, event: AgentEvent) -> None: ...

    async def ask(self, questions: Sequence[Question]) -> Sequence[str]:
        """One reply for each question."""

    async def request(self, permission: Permission) -> Verdict: ...

    async def call_tool(self, name: str, arguments: Mapping[str, Any]) -> ToolResult: ...

    async def next_interjection(self) -> Interjection:
        """Wait for a message to the running turn.

        If the driver never reports it as `MessageTaken`, the message goes with the next turn.
        """


class Driver(ABC):
    id: str
    label: str
    capabilities: Capabilities

    @abstractmethod
    async def run_turn(self, request: TurnRequest, host: Host) -> None:
        """Run one turn to its end, or raise `TurnFailed`. Stop cancels this coroutine.

        Every process that the driver starts must have `request.environment`.
        """

    @abstractmethod
    def check_connection(self, account: Account) -> Connection:
        """Whether a turn could run now, and on which models. This must make no model request."""

    def login_command(self) -> Sequence[str]:
        """A command that prints a sign-in link, and exits once the person has signed in."""
        return ()

    def logout_command(self) -> Sequence[str]:
        return ()
