"""What a driver can say of an agent's commands and saved sessions, outside any turn."""

from dataclasses import dataclass
from datetime import datetime

from agents.events import Session
from agents.tool_use import ToolUse


@dataclass(frozen=True)
class Command:
    """A command or a skill, which the person runs by starting a message with /name."""

    name: str
    description: str = ""
    aliases: tuple[str, ...] = ()
    objection: str = ""  # why it cannot work here, if it cannot


@dataclass(frozen=True)
class SavedSession:
    id: str
    title: str
    updated_at: datetime | None


@dataclass(frozen=True)
class PastMessage:
    text: str
    is_the_persons: bool


@dataclass(frozen=True)
class PastCall:
    use: ToolUse
    output: str = ""
    failed: bool = False


@dataclass(frozen=True)
class History:
    entries: list[PastMessage | PastCall]
    session: Session  # positioned after the last entry
