from django.contrib import admin

from checks.models import CheckRun
from orchestrator.core.admin import HistoryAdmin


@admin.register(CheckRun)
class CheckRunAdmin(HistoryAdmin[CheckRun]):
    list_display = ["id", "project", "task", "state", "tree", "created_at"]
    list_filter = ["state", "project"]
