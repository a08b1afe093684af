from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from orchestrator.core import db, events
from orchestrator.core.admin import EditableAdmin, HistoryAdmin, M, RemovableAdmin
from orchestrator.core.errors import Refusal
from tasks import actions
from tasks.events import TaskChanged
from tasks.forms import AutomationForm, EditTaskForm, WorktreePreferencesForm
from tasks.models import (
    AgentEdit,
    Attachment,
    Automation,
    Card,
    Checkpoint,
    Clash,
    Dependency,
    Handoff,
    Landing,
    LineComment,
    Message,
    Preparation,
    PullRequest,
    QueuedMessage,
    RadarRequest,
    SecondOpinion,
    SendReceipt,
    SentNotification,
    SharedChange,
    Tally,
    Task,
    ToolCall,
    Turn,
    ViewedFile,
    WorktreePreferences,
    Writeup,
)


@admin.register(Task)
class TaskAdmin(EditableAdmin[Task]):
    list_display = ["id", "title", "project", "status", "agent", "branch", "created_at"]
    list_display_links = ["title"]
    list_filter = ["status", "agent", "project"]
    search_fields = ["title", "description", "branch"]
    usual_form = EditTaskForm
    # A worktree that is scrap is rebuilt from nothing, so a slip here could destroy work.
    readonly_fields = [
        "project",
        "base_branch",
        "branch",
        "worktree",
        "worktree_ready",
        "is_scrap",
        "copied_files",
        "trashed_at",
        "trashed_with_project",
        "trash_note",
        "is_being_purged",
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


@admin.register(Landing)
class LandingAdmin(HistoryAdmin[Landing]):
    list_display = ["id", "task", "state", "base_branch", "commit", "created_at"]
    list_filter = ["state"]


@admin.register(Attachment)
class AttachmentAdmin(HistoryAdmin[Attachment]):
    list_display = ["id", "task", "name", "size", "created_at"]
    search_fields = ["name"]


@admin.register(Handoff)
class HandoffAdmin(HistoryAdmin[Handoff]):
    list_display = ["task", "generation", "agent", "written_by", "is_pending"]


@admin.register(Checkpoint)
class CheckpointAdmin(HistoryAdmin[Checkpoint]):
    list_display = ["id", "task", "reason", "commit", "created_at"]


@admin.register(PullRequest)
class PullRequestAdmin(HistoryAdmin[PullRequest]):
    list_display = ["url", "task", "state", "head", "auto_merge"]
    list_filter = ["state"]


@admin.register(LineComment)
class LineCommentAdmin(PartOfATaskAdmin[LineComment]):
    list_display = ["id", "task", "path", "line"]


@admin.register(ViewedFile)
class ViewedFileAdmin(PartOfATaskAdmin[ViewedFile]):
    list_display = ["id", "task", "path"]


@admin.register(WorktreePreferences)
class WorktreePreferencesAdmin(EditableAdmin[WorktreePreferences]):
    list_display = ["__str__", "reclaim_on_landing", "reclaim_after_days", "editor"]
    usual_form = WorktreePreferencesForm

    def save_edits(self, row: WorktreePreferences, edits: dict[str, Any]) -> None:
        actions.save_worktree_preferences(**edits)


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


@admin.register(Writeup)
class WriteupAdmin(HistoryAdmin[Writeup]):
    list_display = ["project", "kind", "state", "written_at"]


@admin.register(Automation)
class AutomationAdmin(EditableAdmin[Automation]):
    list_display = ["__str__", "suggestion_policy", "background_jobs", "recap_mode"]
    readonly_fields = ["notify_error"]
    usual_form = AutomationForm

    def save_edits(self, row: Automation, edits: dict[str, Any]) -> None:
        actions.save_automation(**edits)


@admin.register(SentNotification)
class SentNotificationAdmin(HistoryAdmin[SentNotification]):
    list_display = ["key", "created_at"]


@admin.register(Clash)
class ClashAdmin(HistoryAdmin[Clash]):
    list_display = ["id", "task", "other", "files"]


@admin.register(RadarRequest)
class RadarRequestAdmin(HistoryAdmin[RadarRequest]):
    list_display = ["project"]


@admin.register(Preparation)
class PreparationAdmin(HistoryAdmin[Preparation]):
    list_display = ["task"]


@admin.register(SharedChange)
class SharedChangeAdmin(HistoryAdmin[SharedChange]):
    list_display = ["id", "task", "state", "summary"]
    list_filter = ["state"]


@admin.register(SecondOpinion)
class SecondOpinionAdmin(HistoryAdmin[SecondOpinion]):
    list_display = ["id", "task", "agent", "state", "outcome"]
