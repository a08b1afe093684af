"""What a driver reports while a turn runs, and what it may ask of the person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from decimal import Decimal
from enum import StrEnum
from typing import Any, Literal

from agents.tool_use import ToolUse


@dataclass(frozen=True)
class Session:
    """What a driver needs to carry a conversation on. The caller stores it unread."""

    id: str
    notes: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class SessionSaved:
    """The agent has the prompt, and this session resumes after it."""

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
    """It may come again for one call, as more of it becomes known."""

    call_id: str
    use: ToolUse
    sub_agent: str = ""


@dataclass(frozen=True)
class ToolFinished:
    call_id: str
    output: str = ""
    failed: bool = False
    diff: str = ""  # the edit as it was really made, where that says more than the request did


@dataclass(frozen=True)
class PlanProposed:
    text: str


@dataclass(frozen=True)
class Notice:
    text: str


@dataclass(frozen=True)
class Todo:
    text: str
    state: Literal["pending", "in_progress", "completed"]


@dataclass(frozen=True)
class TodosChanged:
    todos: tuple[Todo, ...]


@dataclass(frozen=True)
class MessageTaken:
    """The agent has the message that was sent into its turn."""

    message_id: int


@dataclass(frozen=True)
class Spent:
    """What was used since the last such event. It is never a running total."""

    input_tokens: int = 0  # those read from the cache among them
    cached_tokens: int = 0
    output_tokens: int = 0
    cost: Decimal | None = None  # in US dollars; None if the price is not known
    estimated: bool = False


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
    | ContextFilled
    | Notice
)
RETRYING = Notice("The model request failed. Trying again.")
COMPACTED = Notice("The agent condensed the conversation to make room.")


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


@dataclass(frozen=True)
class Verdict:
    allowed: bool
    note: str = ""


class FailureKind(StrEnum):
    LOGIN = "login"
    USAGE_LIMIT = "usage_limit"
    CONTEXT_FULL = "context_full"
    UNREACHABLE = "unreachable"
    SESSION_LOST = "session_lost"
    OTHER = "other"


class TurnFailed(Exception):
    def __init__(self, kind: FailureKind, message: str, resets_at: datetime | None = None) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
        self.resets_at = resets_at
