"""What a driver reports while a turn runs, and what it may ask of the person."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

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
class ToolStarted:
    call_id: str
    use: ToolUse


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


AgentEvent = (
    SessionSaved | TextDelta | TextFinished | ToolStarted | ToolFinished | PlanProposed | Notice
)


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
    def __init__(self, kind: FailureKind, message: str) -> None:
        super().__init__(message)
        self.kind = kind
        self.message = message
