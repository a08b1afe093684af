"""The stream for a page: pieces of HTML, each of which replaces the element with its id."""

from collections.abc import Iterator
from typing import Any

from django.template.loader import render_to_string

from agents import connections
from agents.models import AgentChanged
from orchestrator.core.events import EVERYONE, Batch
from orchestrator.site import workspace
from orchestrator.site.streams.feed import Feed, Frame
from projects.models import Clone, CloneChanged, ProjectChanged
from tasks.events import MessageChanged, TaskChanged, WorktreeChanged, channel
from tasks.models import Message, Task


class PageFeed(Feed):
    def __init__(self, project_id: int | None, task_id: int | None) -> None:
        self._project_id, self._task_id = project_id, task_id
        self.channels = (EVERYONE, channel(task_id)) if task_id else (EVERYONE,)

    def frames(self, batch: Batch) -> Iterator[Frame]:
        if pieces := [*self._open_task(batch), *self._workspace(batch)]:
            yield Frame("patch", pieces)
        changed = batch.subjects(TaskChanged)
        if gone := set(changed) - set(
            Task.objects.filter(pk__in=changed).values_list("pk", flat=True)
        ):
            yield Frame("deleted", sorted(gone))
        if self._task_id in [*batch.subjects(WorktreeChanged), *batch.subjects(TaskChanged)]:
            yield Frame("worktree", {})
        if batch.subjects(AgentChanged):
            yield Frame("agents", {})

    def _open_task(self, batch: Batch) -> Iterator[str]:
        for message in Message.objects.for_display().filter(pk__in=batch.subjects(MessageChanged)):
            yield _render("tasks/message.html", message=message)
        if self._task_id in batch.subjects(TaskChanged):
            for task in Task.objects.with_activity().filter(pk=self._task_id or 0):
                for part in (
                    "task.html#head",
                    "task.html#brief",
                    "status.html",
                    "status.html#choices",
                    "task.html#attached",
                ):
                    yield _render(f"tasks/{part}", task=task)

    def _workspace(self, batch: Batch) -> Iterator[str]:
        tasks = batch.subjects(TaskChanged)
        for task in workspace.listed_tasks().filter(pk__in=tasks, project=self._project_id):
            yield _render("site/task_list.html#row", task=task)
        if tasks or batch.subjects(ProjectChanged):
            yield _render("site/rail.html#projects", project_id=self._project_id)
        if tasks:
            yield _render("site/outages.html")
        for clone in Clone.objects.filter(pk__in=batch.subjects(CloneChanged)):
            yield _render("projects/clone.html#progress", clone=clone)
        if batch.subjects(AgentChanged):
            yield _render("agents/list.html", all_agents=connections.all_agents())


def _render(template: str, **context: Any) -> str:
    return render_to_string(template, context)
