from tasks.models.agent_edit import AgentEdit, EditState
from tasks.models.attachment import Attachment, AttachmentQuerySet, uploads_folder
from tasks.models.facts import CheckResult, TaskFacts
from tasks.models.handoff import Handoff
from tasks.models.message import (
    TODO_MARKS,
    TOOL_TEXT_LIMIT,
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
from tasks.models.permission_rule import PermissionRule
from tasks.models.tally import Tally, TallyKind
from tasks.models.task import (
    BEGUN_STATUSES,
    CLOSED_STATUSES,
    OWN_ROW,
    RANK_STEP,
    TITLE_LENGTH,
    UNSTARTED_STATUSES,
    Activity,
    Dependency,
    Priority,
    Status,
    Task,
    TrashState,
)
from tasks.models.turn import Turn, TurnState
