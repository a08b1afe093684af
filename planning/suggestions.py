"""Tasks that an agent proposes. None starts, or counts as planned, until the person accepts it."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from orchestrator.core import db
from orchestrator.core.errors import Refusal
from planning.models import Automation, SuggestionPolicy
from projects.models import Project
from tasks import actions, paging, tallies, transcript
from tasks.models import Role, Status, Task, Turn

STALE_AFTER = timedelta(days=7)
MOST_PER_TURN = 50
TRAY_SIZE = 5
FROM_OUTSIDE = "mcp"  # stored in `suggested_under` for a task filed by the person's MCP client

_PARAGRAPHS: dict[str, str] = {
    SuggestionPolicy.ASK_FIRST: (
        "When you notice work that is outside this task, do not file it unasked. List what you "
        "would file, ask the person with your question tool, and call suggest_task only for what "
        "they confirm. If they have asked you to plan, scope or break work down, file it at once."
    ),
    SuggestionPolicy.AUTO: (
        "When you notice work that is outside this task, file it with suggest_task. You need not "
        "ask first; this overrides what the tool's description says."
    ),
}


def paragraph(task: Task) -> str:
    return _PARAGRAPHS[Automation.current().suggestion_policy]


def file(project: Project, turn: Turn | None, **values: Any) -> Task:
    """File a suggestion. `turn` is the turn that proposes it, or None for an MCP client."""
    with db.write(durable=True):
        if turn and turn.messages.filter(role=Role.SUGGESTION).count() >= MOST_PER_TURN:
            raise Refusal("too_many", f"A turn can suggest at most {MOST_PER_TURN} tasks.")
        task = actions.create_task(
            project,
            status=Status.SUGGESTED,
            suggested_by=turn.task if turn else None,
            suggested_in_generation=turn.generation if turn else None,
            suggested_under=Automation.current().suggestion_policy if turn else FROM_OUTSIDE,
            **values,
        )
        tallies.count_suggestion(task)
        if turn:
            transcript.add(turn.task, Role.SUGGESTION, task.title, turn=turn, suggestion=task)
    return task


def add_turn_summary(turn: Turn) -> None:
    if (count := turn.messages.filter(role=Role.SUGGESTION).count()) > 1:
        transcript.add(turn.task, Role.SUGGESTIONS, f"{count} tasks suggested", turn=turn)


@dataclass(frozen=True)
class Group:
    """The suggestions of one session of one task."""

    tasks: list[Task]

    @property
    def proposer(self) -> Task | None:
        proposer = self.tasks[0].suggested_by
        return None if proposer is None or proposer.trashed_at else proposer

    @property
    def lost_its_proposer(self) -> bool:
        return self.proposer is None and self.tasks[0].suggested_in_generation is not None

    @property
    def key(self) -> str:
        if self.proposer:
            return f"{self.proposer.pk}-{self.tasks[0].suggested_in_generation}"
        return "deleted" if self.lost_its_proposer else "other"

    @property
    def is_stale(self) -> bool:
        return self.lost_its_proposer or self.tasks[-1].created_at < timezone.now() - STALE_AFTER


@dataclass(frozen=True)
class Tray:
    groups: list[Group]
    count: int
    limit: int

    @property
    def next_limit(self) -> int | None:
        shown = sum(len(each.tasks) for each in self.groups)
        return paging.next_limit(self.limit, 50, has_more=self.count > shown)


def tray(tasks: QuerySet[Task], limit: int | None = None) -> Tray:
    """Suggestions in groups, newest group first. Each keeps the order in which it was filed."""
    suggested, limit = tasks.filter(status=Status.SUGGESTED), limit or TRAY_SIZE
    if not (count := suggested.count()):
        return Tray([], 0, limit)
    groups: dict[str, Group] = {}
    newest = suggested.order_by("-pk").values_list("pk", "suggested_by")[:limit]
    shown = dict(newest)
    # Show a group in full even past the limit, so that "Accept all" covers all of it.
    whole = Q(pk__in=shown) | Q(suggested_by__in=set(shown.values()) - {None})
    for task in suggested.filter(whole).select_related("suggested_by").order_by("-pk"):
        groups.setdefault(Group([task]).key, Group([])).tasks.insert(0, task)
    return Tray(list(groups.values()), count, limit)
