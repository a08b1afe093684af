from django.contrib import admin

from chains.models import Chain, FixUp, Step
from orchestrator.core.admin import HistoryAdmin


@admin.register(Chain)
class ChainAdmin(HistoryAdmin[Chain]):
    list_display = ["id", "title", "project", "is_held", "created_at"]
    search_fields = ["title"]


@admin.register(Step)
class StepAdmin(HistoryAdmin[Step]):
    list_display = ["task", "chain", "position", "state", "pause"]
    list_filter = ["state", "pause"]


@admin.register(FixUp)
class FixUpAdmin(HistoryAdmin[FixUp]):
    list_display = ["id", "about", "made_in", "is_open"]
