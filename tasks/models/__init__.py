from tasks.models.agent_edit import AgentEdit, EditState
from tasks.models.attachment import Attachment
from tasks.models.automation import Automation, RecapMode, SentNotification, SuggestionPolicy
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
from tasks.models.preparation import Preparation
from tasks.models.pull_request import PullRequest, PullRequestState
from tasks.models.radar import Clash, RadarRequest
from tasks.models.reading import LineComment, ViewedFile
from tasks.models.second_opinion import SecondOpinion
from tasks.models.shared_change import SharedChange, SharedChangeState
from tasks.models.tally import Tally, TallyKind
from tasks.models.task import Activity, Dependency, Priority, Status, Task
from tasks.models.turn import Turn, TurnState
from tasks.models.writeup import Writeup, WriteupKind, WriteupState

__all__ = [
    "Activity",
    "AgentEdit",
    "Attachment",
    "Automation",
    "Card",
    "CardKind",
    "CardState",
    "Checkpoint",
    "Clash",
    "Dependency",
    "EditState",
    "Editor",
    "Handoff",
    "Landing",
    "LandingState",
    "LineComment",
    "Message",
    "Preparation",
    "Priority",
    "PullRequest",
    "PullRequestState",
    "QueuedMessage",
    "RadarRequest",
    "RecapMode",
    "Role",
    "SecondOpinion",
    "SendReceipt",
    "SentNotification",
    "SharedChange",
    "SharedChangeState",
    "Status",
    "SuggestionPolicy",
    "Tally",
    "TallyKind",
    "Task",
    "ToolCall",
    "ToolState",
    "Turn",
    "TurnState",
    "ViewedFile",
    "WorktreePreferences",
    "Writeup",
    "WriteupKind",
    "WriteupState",
]
