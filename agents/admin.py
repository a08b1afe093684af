from typing import Any

from django.contrib import admin

from agents import actions
from agents.forms import PreferencesForm
from agents.models import AgentStatus, Login, OneShot, Preferences
from orchestrator.core.admin import EditableAdmin, HistoryAdmin


@admin.register(Preferences)
class PreferencesAdmin(EditableAdmin[Preferences]):
    list_display = ["__str__", "max_turns", "default_agent", "utility_agent"]
    usual_form = PreferencesForm

    def save_edits(self, row: Preferences, edits: dict[str, Any]) -> None:
        actions.save_preferences(**edits)


HistoryAdmin.register(AgentStatus, "agent", "connected", "billing", "checked_at")
HistoryAdmin.register(Login, "agent", "state", "error", exclude=["pasted_code"])
HistoryAdmin.register(
    OneShot, "id", "purpose", "agent", "input_tokens", "output_tokens", "cost", "created_at"
)
