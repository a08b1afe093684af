from django.contrib import admin

from orchestrator.core.admin import HistoryAdmin
from verification.models import CheckRun


@admin.register(CheckRun)
class CheckRunAdmin(HistoryAdmin[CheckRun]):
    list_display = ["id", "project", "task", "state", "tree", "created_at"]
    list_filter = ["state", "project"]
