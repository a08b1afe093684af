from django.contrib import admin

from orchestrator.core.admin import HistoryAdmin
from services.models import Service


@admin.register(Service)
class ServiceAdmin(HistoryAdmin[Service]):
    list_display = ["id", "name", "project", "task", "state", "listening_on", "visibility"]
    list_filter = ["state", "visibility"]
