"""The stream for a page: pieces of HTML, each of which replaces the element with its id."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Q, QuerySet
from django.template.loader import render_to_string

from agents import connections
from agents.models import AgentChanged
from checks.models import ChecksChanged
from dashboard import workspace
from dashboard.streams.feed import Feed, Frame
from landing.models import ConflictsChanged, LandingRequest, QueueChanged
from orchestrator.core.events import EVERYONE, Batch
from planning.models import WriteupChanged
from projects.models import Clone, CloneChanged, ProjectChanged
from services.models import ServiceChanged
from tasks import attention
from tasks.events import (
    MessageChanged,
    StepChanged,
    TaskChanged,
    UsageChanged,
    WorktreeChanged,
    channel,
)
from tasks.models import Message, Role, Status, Task, TaskFacts
from tasks.templatetags.task_display import panes

_USAGE_PARTS = ("status.html#choices",)
_TASK_PARTS = (
    "task.html#head",
    "brief.html",
    "status.html",
    "task.html#attached",
    "task.html#switch",
    "task.html#tabs",
    *_USAGE_PARTS,
)


class PageFeed(Feed):
    def __init__(self, project_id: int | None, task_id: int | None) -> None:
        self._project_id, self._task_id = project_id, task_id
        self.channels = (EVERYONE, channel(task_id)) if task_id else (EVERYONE,)

    def frames(self, batch: Batch) -> Iterator[Frame]:
        changed = batch.subjects(TaskChanged)
        with attention.read_once():
            # The totals go first: they read every task's needs, which the rest then reuses.
            totals = list(self._totals(batch))
            tasks = _rows_of(changed) if changed else []
            pieces = [*self._open_task(batch), *self._workspace(batch, tasks), *totals]
        if pieces:
            yield Frame("patch", pieces)
        if changed:
            yield Frame("listed", self._listing(changed, tasks))
        if names := list(self._news(batch)):
            yield Frame("news", names)

    def _listing(self, changed: list[int], tasks: list[Task]) -> dict[str, object]:
        """The rows to take out of the task list, and whether the open task has left the project."""
        here = [task for task in tasks if task.project_id == self._project_id]
        gone = set(changed) - {task.pk for task in here}
        unlisted = gone | {task.pk for task in here if task.is_suggested or task.is_later_attempt}
        return {"unlisted": sorted(unlisted), "taskIsGone": self._task_id in gone}

    def _news(self, batch: Batch) -> Iterator[str]:
        """The names of the events that tell parts of the page to fetch themselves again."""
        changed = batch.subjects(TaskChanged)
        if self._task_id in changed + batch.subjects(WorktreeChanged) + batch.subjects(
            UsageChanged
        ):
            yield "worktree"
        if batch.subjects(AgentChanged):
            yield "agents"
        if self._project_id in batch.subjects(WriteupChanged):
            yield "writeups"
        if self._project_id in batch.subjects(ServiceChanged):
            yield "services"
        if self._project_id in batch.subjects(ChecksChanged):
            yield "checks"
        # The project's settings decide which ways to land the merge bar offers.
        if self._project_id in [*batch.subjects(ConflictsChanged), *batch.subjects(ProjectChanged)]:
            yield "worktree"
        has_project_changed = self._project_id in batch.subjects(ProjectChanged)
        has_queue_changed = self._project_id in batch.subjects(QueueChanged)
        if not (changed or has_project_changed or has_queue_changed):
            return
        tasks = Task.with_trash.filter(pk__in=changed)
        if self._project_id:
            tasks = tasks.filter(project=self._project_id)
        if has_project_changed or tasks.exists():
            yield "tasks"
        if tasks.filter(step__isnull=False).exists():
            yield "chains"
        bound_to_land = Q(reviews__isnull=False) | Q(
            pk__in=LandingRequest.objects.of_the_queue().values("task")
        )
        if has_queue_changed or tasks.filter(bound_to_land).exists():
            yield "queue"
        in_the_tray = ~Q(suggested_under="") | Q(status=Status.SUGGESTED)
        in_the_tray |= Q(suggestions__status=Status.SUGGESTED)
        if has_project_changed or tasks.filter(in_the_tray).exists():
            yield "suggestions"

    def _open_task(self, batch: Batch) -> Iterator[str]:
        if not self._task_id:
            return
        changed = batch.subjects(TaskChanged)
        for message in self._messages(batch.subjects(MessageChanged), changed):
            yield _render("tasks/message.html", message=message)
        if self._task_id in [*changed, *batch.subjects(UsageChanged)]:
            parts = _TASK_PARTS if self._task_id in changed else _USAGE_PARTS
            for task in Task.objects.with_activity().filter(pk=self._task_id):
                context = {"task": task, "panes": panes(task)}
                yield from (_render(f"tasks/{part}", **context) for part in parts)

    def _messages(self, ids: list[int], tasks: list[int]) -> QuerySet[Message]:
        """The changed messages, plus each changed suggestion's chip and its turn's summary."""
        chips = Message.objects.filter(task=self._task_id, suggestion__in=tasks)
        if tasks and (turn_of := dict(chips.values_list("pk", "turn"))):
            blocks = Message.objects.filter(turn__in=turn_of.values(), role=Role.SUGGESTIONS)
            ids = [*ids, *turn_of, *blocks.values_list("pk", flat=True)]
        return Message.objects.for_a_stream().filter(pk__in=ids)

    def _totals(self, batch: Batch) -> Iterator[str]:
        if batch.subjects(TaskChanged) or batch.subjects(ProjectChanged):
            overview = workspace.overview()
            yield _render(
                "dashboard/rail.html#projects", project_id=self._project_id, overview=overview
            )
            yield _render("dashboard/top.html#needs", overview=overview)
            yield _render("dashboard/outages.html")

    def _workspace(self, batch: Batch, tasks: list[Task]) -> Iterator[str]:
        for task in tasks:
            if task.project_id == self._project_id and not (
                task.is_suggested or task.is_later_attempt
            ):
                yield _render("dashboard/task_list.html#row", task=task)
        for facts in TaskFacts.objects.in_bulk(batch.subjects(StepChanged)).values():
            for where in ("list", "page", "chat"):
                yield _render("tasks/marks.html#step", facts=facts, where=where)
        for clone in Clone.objects.in_bulk(batch.subjects(CloneChanged)).values():
            yield _render("projects/clone.html#progress", clone=clone)
        if batch.subjects(AgentChanged):
            yield _render("agents/list.html", all_agents=connections.all_agents())


def _rows_of(changed: list[int]) -> list[Task]:
    """The first attempt's row speaks for the others, and so changes with them."""
    tasks = list(Task.objects.for_lists().filter(pk__in=changed))
    if firsts := {task.first_attempt_id for task in tasks} - {None, *changed}:
        tasks += Task.objects.for_lists().filter(pk__in=firsts)
    return attention.load(tasks)


def _render(template: str, **context: Any) -> str:
    return render_to_string(template, context)
