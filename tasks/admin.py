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
    QueuedMessage,
    SendReceipt,
    Tally,
    Task,
    ToolCall,
    Turn,
)


@admin.register(Task)
class TaskAdmin(EditableAdmin[Task]):
    list_display = ["id", "title", "project", "status", "agent", "checkout", "created_at"]
    list_display_links = ["title"]
    list_filter = ["status", "agent", "project"]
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


@admin.register(Turn)
class TurnAdmin(HistoryAdmin[Turn]):
    list_display = ["id", "task", "state", "failure", "started_at", "ended_at"]
    list_filter = ["state", "failure"]


@admin.register(Message)
class MessageAdmin(HistoryAdmin[Message]):
    list_display = ["id", "task", "role", "__str__", "created_at"]
    list_filter = ["role"]
    search_fields = ["text"]


@admin.register(ToolCall)
class ToolCallAdmin(HistoryAdmin[ToolCall]):
    list_display = ["message_id", "title", "peek", "state"]
    list_filter = ["kind", "state"]


@admin.register(Card)
class CardAdmin(HistoryAdmin[Card]):
    list_display = ["message_id", "task", "kind", "state"]
    list_filter = ["kind", "state"]


@admin.register(QueuedMessage)
class QueuedMessageAdmin(PartOfATaskAdmin[QueuedMessage]):
    list_display = ["id", "task", "__str__", "created_at"]


@admin.register(SendReceipt)
class SendReceiptAdmin(HistoryAdmin[SendReceipt]):
    list_display = ["id", "task", "key"]


@admin.register(Attachment)
class AttachmentAdmin(HistoryAdmin[Attachment]):
    list_display = ["id", "task", "name", "size", "created_at"]
    search_fields = ["name"]


@admin.register(Handoff)
class HandoffAdmin(HistoryAdmin[Handoff]):
    list_display = ["task", "generation", "agent", "written_by", "is_pending"]


@admin.register(Dependency)
class DependencyAdmin(PartOfATaskAdmin[Dependency]):
    list_display = ["id", "task", "blocker"]


@admin.register(AgentEdit)
class AgentEditAdmin(HistoryAdmin[AgentEdit]):
    list_display = ["message_id", "task", "state"]
    list_filter = ["state"]


@admin.register(Tally)
class TallyAdmin(HistoryAdmin[Tally]):
    list_display = ["id", "kind", "day", "project", "agent"]
    list_filter = ["kind", "agent", "project"]
