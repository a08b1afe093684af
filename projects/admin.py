from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from orchestrator.core.admin import EditableAdmin, HistoryAdmin
from projects import actions
from projects.forms import SettingsForm
from projects.models import Clone, ForgeAccount, Project


@admin.register(Project)
class ProjectAdmin(EditableAdmin[Project]):
    list_display = ["name", "path", "base_branch", "default_agent", "default_mode", "trusted"]
    list_filter = ["default_agent", "trusted"]
    readonly_fields = ["trashed_at"]
    usual_form = SettingsForm

    def get_queryset(self, request: HttpRequest) -> QuerySet[Project]:
        return Project.with_trash.all()

    def save_edits(self, row: Project, edits: dict[str, Any]) -> None:
        actions.update_project(row, **edits)


HistoryAdmin.register(Clone, "shown_url", "destination", "state", "created_at", exclude=["url"])
HistoryAdmin.register(ForgeAccount, "url", "kind")
