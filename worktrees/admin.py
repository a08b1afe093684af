from typing import Any

from django.contrib import admin

from orchestrator.core.admin import EditableAdmin, HistoryAdmin, RemovableAdmin
from worktrees import actions
from worktrees.forms import WorktreePreferencesForm
from worktrees.models import Checkout
from worktrees.models.checkpoint import Checkpoint
from worktrees.models.preferences import WorktreePreferences
from worktrees.models.preparation import Preparation
from worktrees.models.shared_change import SharedChange
from worktrees.models.viewed_file import ViewedFile


@admin.register(Checkout)
class CheckoutAdmin(HistoryAdmin[Checkout]):
    """Not editable: a checkout that is marked as disposable is deleted with all that it holds."""

    list_display = ["id", "project", "state", "branch", "path"]
    list_filter = ["state", "project"]


@admin.register(ViewedFile)
class ViewedFileAdmin(RemovableAdmin[ViewedFile]):
    list_display = ["id", "checkout", "path"]


@admin.register(Checkpoint)
class CheckpointAdmin(HistoryAdmin[Checkpoint]):
    list_display = ["id", "checkout", "reason", "commit", "created_at"]


@admin.register(WorktreePreferences)
class WorktreePreferencesAdmin(EditableAdmin[WorktreePreferences]):
    list_display = ["__str__", "reclaim_on_landing", "reclaim_after_days", "editor"]
    usual_form = WorktreePreferencesForm

    def save_edits(self, row: WorktreePreferences, edits: dict[str, Any]) -> None:
        actions.save_worktree_preferences(**edits)


@admin.register(Preparation)
class PreparationAdmin(HistoryAdmin[Preparation]):
    list_display = ["checkout"]


@admin.register(SharedChange)
class SharedChangeAdmin(HistoryAdmin[SharedChange]):
    list_display = ["id", "checkout", "state", "summary"]
    list_filter = ["state"]
