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
    "Card",
    "CardKind",
    "CardState",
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
