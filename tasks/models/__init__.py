from tasks.models.attachment import Attachment
from tasks.models.handoff import Handoff
from tasks.models.landing import Landing, LandingState
from tasks.models.message import (
    Card,
    CardKind,
    CardState,
    Message,
    QueuedMessage,
    Role,
    SendReceipt,
    ToolCall,
    ToolState,
)
from tasks.models.task import Activity, Status, Task
from tasks.models.turn import Turn, TurnState

__all__ = [
    "Activity",
    "Attachment",
    "Card",
    "CardKind",
    "CardState",
    "Handoff",
    "Landing",
    "LandingState",
    "Message",
    "QueuedMessage",
    "Role",
    "SendReceipt",
    "Status",
    "Task",
    "ToolCall",
    "ToolState",
    "Turn",
    "TurnState",
]
