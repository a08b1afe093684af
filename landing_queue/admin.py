from django.contrib import admin

from landing_queue.models import Entry
from orchestrator.core.admin import HistoryAdmin


@admin.register(Entry)
class EntryAdmin(HistoryAdmin[Entry]):
    list_display = ["id", "task", "base_branch", "state", "error_code", "changed_at"]
    list_filter = ["state"]
