from typing import Any

from django.contrib import admin

from orchestrator.core.admin import EditableAdmin, HistoryAdmin, RemovableAdmin
from worktrees import actions
from worktrees.forms import WorktreePreferencesForm
from worktrees.models import (
    Checkout,
    Checkpoint,
    Preparation,
    SharedChange,
    ViewedFile,
    WorktreePreferences,
)


@admin.register(WorktreePreferences)
class WorktreePreferencesAdmin(EditableAdmin[WorktreePreferences]):
    list_display = ["__str__", "reclaim_on_landing", "reclaim_after_days", "editor"]
    usual_form = WorktreePreferencesForm

    def save_edits(self, row: WorktreePreferences, edits: dict[str, Any]) -> None:
        actions.save_worktree_preferences(**edits)


RemovableAdmin.register(ViewedFile, "id", "checkout", "path")
HistoryAdmin.register(Checkpoint, "id", "checkout", "reason", "commit", "created_at")
HistoryAdmin.register(Preparation, "checkout")
HistoryAdmin.register(SharedChange, "id", "checkout", "state", "summary")
# Not editable, because a checkout that is marked as disposable is deleted with all that it holds.
HistoryAdmin.register(Checkout, "id", "project", "state", "branch", "path")
