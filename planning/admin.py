from django.contrib import admin

from orchestrator.core.admin import HistoryAdmin
from planning.models.writeup import Writeup


@admin.register(Writeup)
class WriteupAdmin(HistoryAdmin[Writeup]):
    list_display = ["project", "kind", "state", "written_at"]
