from typing import Any

from django.contrib import admin

from agents import actions
from agents.forms import PreferencesForm
from agents.models import AgentStatus, Login, OneShot, Preferences
from orchestrator.core.admin import EditableAdmin, HistoryAdmin


@admin.register(AgentStatus)
class AgentStatusAdmin(HistoryAdmin[AgentStatus]):
    list_display = ["agent", "connected", "billing", "checked_at"]


@admin.register(Preferences)
class PreferencesAdmin(EditableAdmin[Preferences]):
    list_display = ["__str__", "max_turns", "default_agent", "utility_agent"]
    usual_form = PreferencesForm

    def save_edits(self, row: Preferences, edits: dict[str, Any]) -> None:
        actions.save_preferences(**edits)


@admin.register(Login)
class LoginAdmin(HistoryAdmin[Login]):
    list_display = ["agent", "state", "error"]
    exclude = ["pasted_code"]


@admin.register(OneShot)
class OneShotAdmin(HistoryAdmin[OneShot]):
    list_display = ["id", "purpose", "agent", "input_tokens", "output_tokens", "cost", "created_at"]
    list_filter = ["purpose", "agent"]
