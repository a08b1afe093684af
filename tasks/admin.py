from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from orchestrator.core import db, events
from orchestrator.core.admin import EditableAdmin, HistoryAdmin, M, RemovableAdmin
from orchestrator.core.errors import Refusal
from tasks import actions
from tasks.events import TaskChanged
from tasks.forms import EditTaskForm
from tasks.models import (
    AgentEdit,
    Attachment,
    Card,
    Dependency,
    Handoff,
    Message,
    PermissionRule,
    QueuedMessage,
    SendReceipt,
    Tally,
    Task,
    TaskFacts,
    ToolCall,
    Turn,
)


@admin.register(Task)
class TaskAdmin(EditableAdmin[Task]):
    list_display = ["id", "title", "project", "status", "agent", "checkout", "created_at"]
    list_display_links = ["title"]
    search_fields = ["title", "description", "checkout__branch"]
    usual_form = EditTaskForm
    readonly_fields = [
        "project",
        "trashed_at",
        "trashed_with_project",
        "trash_state",
        "suggested_by",
        "suggested_in_generation",
        "suggested_under",
    ]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Task]:
        return Task.with_trash.all()

    def save_edits(self, row: Task, edits: dict[str, Any]) -> None:
        if row.trashed_at:
            raise Refusal("in_trash", "This task is in the trash. Restore it first.")
        actions.update_task(row, **edits)


class PartOfATaskAdmin(RemovableAdmin[M]):
    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        self.delete_queryset(request, self.model._default_manager.filter(pk=obj.pk))

    def delete_queryset(self, request: HttpRequest, queryset: QuerySet[M]) -> None:
        with db.write(durable=True):
            for task_id in set(queryset.values_list("task", flat=True)):
                events.publish(TaskChanged(task_id))
            queryset.delete()


HistoryAdmin.register(Turn, "id", "task", "state", "failure", "started_at", "ended_at")
HistoryAdmin.register(
    Message, "id", "task", "role", "__str__", "created_at", search_fields=["text"]
)
HistoryAdmin.register(ToolCall, "message_id", "title", "peek", "state")
HistoryAdmin.register(Card, "message_id", "task", "kind", "state")
PartOfATaskAdmin.register(QueuedMessage, "id", "task", "__str__", "created_at")
HistoryAdmin.register(SendReceipt, "id", "task", "key")
HistoryAdmin.register(
    Attachment, "id", "task", "name", "size", "created_at", search_fields=["name"]
)
HistoryAdmin.register(Handoff, "task", "generation", "agent", "written_by", "is_pending")
PartOfATaskAdmin.register(Dependency, "id", "task", "blocker")
HistoryAdmin.register(AgentEdit, "message_id", "task", "state")
HistoryAdmin.register(Tally, "id", "kind", "day", "project", "agent")
HistoryAdmin.register(TaskFacts, "task", "files", "flags", "conflicts", "check_result")
RemovableAdmin.register(PermissionRule, "id", "project", "task", "__str__")
