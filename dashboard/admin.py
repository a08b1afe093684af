from typing import Any

from django.contrib import admin

from dashboard import actions
from dashboard.forms import AutomationForm
from dashboard.models import SentNotification
from orchestrator.core.admin import EditableAdmin, HistoryAdmin
from planning.models import Automation


@admin.register(Automation)
class AutomationAdmin(EditableAdmin[Automation]):
    list_display = ["__str__", "suggestion_policy", "background_jobs", "recap_mode"]
    readonly_fields = ["notify_error"]
    usual_form = AutomationForm

    def save_edits(self, row: Automation, edits: dict[str, Any]) -> None:
        actions.save_automation(**edits)


HistoryAdmin.register(SentNotification, "key", "created_at")
