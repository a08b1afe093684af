"""What a driver reports while a turn runs, and what it may ask of the person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal

from agents.tool_use import ToolUse
from orchestrator.core.sandbox.denials import Denial


@dataclass(frozen=True)
class Session:
    """What a driver needs to resume a conversation. The caller stores it without reading it."""

    id: str
    notes: Mapping[str, Any] = field(default_factory=dict)
    position: str = ""  # the driver's id for the last message that the caller has been told of


@dataclass(frozen=True)
class SessionSaved:
    """The agent has received the prompt, so resuming `session` continues from after it."""

    session: Session


@dataclass(frozen=True)
class TextDelta:
    text: str
    thinking: bool = False


@dataclass(frozen=True)
class TextFinished:
    """Ends a block, and replaces its deltas with the whole text."""

    text: str
    thinking: bool = False


@dataclass(frozen=True)
class SubAgentSaid:
    sub_agent: str
    text: str


@dataclass(frozen=True)
class ToolStarted:
    """A tool call has begun. The event may repeat for one call as more details become known."""

    call_id: str
    use: ToolUse
    sub_agent: str = ""


@dataclass(frozen=True)
class ToolFinished:
    call_id: str
    output: str = ""
    failed: bool = False
    diff: str = ""  # the edit as applied, if that is more exact than the requested one


@dataclass(frozen=True)
class PlanProposed:
    text: str


@dataclass(frozen=True)
class Notice:
    text: str
    is_standing: bool = False  # whether each turn would repeat it, so that once is enough


@dataclass(frozen=True)
class Delayed:
    """Why the agent is producing nothing for now. It holds until the agent's next output."""

    reason: str


@dataclass(frozen=True)
class PlanWindow:
    """One of a subscription's limits."""

    name: str
    used_percent: float
    resets_at: datetime | None = None


@dataclass(frozen=True)
class PlanUsed:
    windows: tuple[PlanWindow, ...]


@dataclass(frozen=True)
class Todo:
    text: str
    state: Literal["pending", "in_progress", "completed"]


@dataclass(frozen=True)
class TodosChanged:
    todos: tuple[Todo, ...]


@dataclass(frozen=True)
class MessageTaken:
    """The agent has received a message that was sent during its turn."""

    message_id: int


@dataclass(frozen=True)
class Spent:
    """What was used since the last such event. It is never a running total."""

    input_tokens: int = 0  # includes the cached tokens
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None  # in US dollars; None if the price is not known
    estimated: bool = False


@dataclass(frozen=True)
class Accrued:
    """An estimate of the cost since the last `Spent`, from an agent that counts only at the end."""

    cost: Decimal


@dataclass(frozen=True)
class ContextFilled:
    tokens: int
    window: int | None


AgentEvent = (
    SessionSaved
    | TextDelta
    | TextFinished
    | SubAgentSaid
    | ToolStarted
    | ToolFinished
    | TodosChanged
    | PlanProposed
    | MessageTaken
    | Spent
    | Accrued
    | ContextFilled
    | Notice
    | Delayed
    | PlanUsed
)
RETRYING = Notice("The model request failed. Trying again.")
COMPACTED = Notice("The agent condensed the conversation to make room.")


def retrying(attempt: int) -> Delayed:
    return Delayed(f"The model request failed; retry {attempt}")


def broken_server(name: str, cause: str = "") -> Notice:
    return Notice(f"The MCP server “{name}” did not start. {cause}".strip(), is_standing=True)


@dataclass(frozen=True)
class Option:
    label: str
    description: str = ""


@dataclass(frozen=True)
class Question:
    text: str
    options: tuple[Option, ...] = ()
    multiple: bool = False


@dataclass(frozen=True)
class Permission:
    use: ToolUse
    reason: str = ""
    denial: Denial | None = None  # set if allowing it lets the call leave the sandbox


@dataclass(frozen=True)
class Verdict:
    allowed: bool
    note: str = ""


class FailureKind(StrEnum):
    LOGIN = "login"
    USAGE_LIMIT = "usage_limit"
    CONTEXT_FULL = "context_full"
    UNREACHABLE = "unreachable"
    SERVER_ERROR = "server_error"
    BLOCKED = "blocked_by_hook"
    SESSION_LOST = "session_lost"
    OTHER = "other"


class TurnFailed(Exception):
    def __init__(self, kind: FailureKind, message: str, resets_at: datetime | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.resets_at = resets_at
