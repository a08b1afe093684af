from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from orchestrator.core import db, events
from orchestrator.core.admin import HistoryAdmin, MadeElsewhereAdmin
from projects.models import Clone, Project, ProjectChanged


@admin.register(Project)
class ProjectAdmin(MadeElsewhereAdmin[Project]):
    list_display = ["name", "path", "base_branch", "default_agent", "default_mode", "trusted"]
    list_filter = ["default_agent", "trusted"]
    readonly_fields = ["trashed_at"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Project]:
        return Project.with_trash.all()

    def save_model(self, request: HttpRequest, obj: Project, form: Any, change: bool) -> None:
        with db.write():
            super().save_model(request, obj, form, change)
            events.publish(ProjectChanged(obj.pk))


@admin.register(Clone)
class CloneAdmin(HistoryAdmin[Clone]):
    list_display = ["shown_url", "destination", "state", "created_at"]
    list_filter = ["state"]
    exclude = ["url"]
