from django.contrib import admin

from agents.models import AgentStatus
from orchestrator.core.admin import HistoryAdmin


@admin.register(AgentStatus)
class AgentStatusAdmin(HistoryAdmin[AgentStatus]):
    list_display = ["agent", "connected", "billing", "checked_at"]
