from tasks.models.attachment import Attachment
from tasks.models.checkpoint import Checkpoint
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
from tasks.models.preferences import Editor, WorktreePreferences
from tasks.models.pull_request import PullRequest, PullRequestState
from tasks.models.reading import LineComment, ViewedFile
from tasks.models.task import Activity, Status, Task
from tasks.models.turn import Turn, TurnState

__all__ = [
    "Activity",
    "Attachment",
    "Card",
    "CardKind",
    "CardState",
    "Checkpoint",
    "Editor",
    "Handoff",
    "Landing",
    "LandingState",
    "LineComment",
    "Message",
    "PullRequest",
    "PullRequestState",
    "QueuedMessage",
    "Role",
    "SendReceipt",
    "Status",
    "Task",
    "ToolCall",
    "ToolState",
    "Turn",
    "TurnState",
    "ViewedFile",
    "WorktreePreferences",
]
