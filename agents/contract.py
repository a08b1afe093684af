"""What Orchestrator asks of a coding agent. A driver knows no task, project or database."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import Any, Protocol

from agents import tool_use, typed_text
from agents.events import AgentEvent, Permission, PlanWindow, Question, Session, Verdict
from agents.sessions import Command, History, SavedSession
from orchestrator.core.sandbox import denials
from orchestrator.core.sandbox.denials import Denial
from orchestrator.core.sandbox.policy import Access, Policy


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
    summary: str
    network: bool = True
    sandboxed: bool = True  # unless the project has chosen full access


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
    commands: bool = False  # whether it has `list_commands`
    sessions: bool = False  # whether it can list, copy and read its saved sessions
    takes_api_key: bool = False
    login_takes_code: bool = False  # whether the person pastes a code back into `login_command`
    login_hint: str = ""  # what must be done before `login_command` can succeed
    settings: tuple[Setting, ...] = ()
    # A repository's files and folders through which it could make this agent run commands.
    settings_paths: tuple[str, ...] = ()
    # Variables that would replace the person's subscription with pay-per-token billing.
    api_key_variables: tuple[str, ...] = ()
    login_variables: tuple[str, ...] = ()  # others that no sandboxed command may inherit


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
    windows: tuple[PlanWindow, ...] = ()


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
    typed: str = ""  # as in `TurnRequest`, but never a command


@dataclass(frozen=True)
class Workplace:
    """Where an agent is asked about its commands or its sessions."""

    directory: Path
    trusted: bool = False
    account: Account = field(default_factory=Account)


@dataclass(frozen=True)
class TurnRequest:
    directory: Path
    prompt: str  # reaches the model as it is, whatever it looks like
    typed: str = ""  # the person's own words, which follow it: commands and @files work in these
    images: tuple[Image, ...] = ()
    mode: Mode = Mode.AUTO
    model: str = ""  # empty for the agent's own default, as is `reasoning`
    reasoning: str = ""
    session: Session | None = None
    instructions: str = ""
    tools: tuple[ToolSpec, ...] = ()
    trusted: bool = False  # whether the repository's own agent hooks and settings may run
    has_budget: bool = False  # whether its cost is wanted as it goes
    one_shot: bool = False  # only read, whatever `mode` says, and keep no session
    also_readable: tuple[Path, ...] = ()  # where attached files are
    sandbox: Policy | None = None  # for its commands and file tools; None is full access
    account: Account = field(default_factory=Account)
    environment: Mapping[str, str] = field(default_factory=dict)

    @property
    def text(self) -> str:
        return typed_text.joined(self.prompt, self.typed)

    def refusal_to_write(self, path: str) -> tuple[str, Denial | None]:
        """Why a file tool must ask before it writes there: a card's reason, or an empty string."""
        located = tool_use.locate(self.directory, path)
        is_inside = tool_use.is_inside(self.directory, path)
        if self.sandbox.permits(Access.WRITE, located) if self.sandbox else is_inside:
            return "", None
        denial = denials.of(self.sandbox, Access.WRITE, located, False) if self.sandbox else None
        return tool_use.PROTECTED if is_inside else tool_use.OUTSIDE_THE_WORKTREE, denial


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

    def list_commands(self, place: Workplace) -> list[Command]:
        """This and the next three must make no model request. See `agents.inquiries`."""
        return []

    def list_sessions(self, place: Workplace) -> list[SavedSession]:
        """The sessions that were begun in this directory, the latest first."""
        return []

    def copy_session(self, place: Workplace, session: Session) -> Session:
        """A new session for this directory, with the conversation up to `session.position`."""
        raise NotImplementedError

    def read_session(self, place: Workplace, session: Session) -> History:
        """What was said after `session.position`."""
        raise NotImplementedError

    def resume_command(self, session: Session) -> Sequence[str]:
        """A command that continues the session in a terminal."""
        return ()

    def private_paths(self) -> Sequence[Path]:
        """Where its login is kept. Every sandbox hides these."""
        return ()

    def login_command(self) -> Sequence[str]:
        """A command that prints a sign-in link, and exits once the person has signed in."""
        return ()

    def logout_command(self) -> Sequence[str]:
        return ()
