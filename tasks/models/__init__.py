from tasks.models.agent_edit import AgentEdit, EditState
from tasks.models.attachment import Attachment
from tasks.models.handoff import Handoff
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
from tasks.models.tally import Tally, TallyKind
from tasks.models.task import Activity, Dependency, Priority, Status, Task, TrashState
from tasks.models.turn import Turn, TurnState

__all__ = [
    "Activity",
    "AgentEdit",
    "Attachment",
    "Card",
    "CardKind",
    "CardState",
    "Dependency",
    "EditState",
    "Handoff",
    "Message",
    "Priority",
    "QueuedMessage",
    "Role",
    "SendReceipt",
    "Status",
    "Tally",
    "TallyKind",
    "Task",
    "ToolCall",
    "ToolState",
    "TrashState",
    "Turn",
    "TurnState",
]
