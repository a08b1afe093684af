from orchestrator.core.admin import HistoryAdmin
from services.models import Service

HistoryAdmin.register(
    Service, "id", "name", "project", "task", "state", "listening_on", "visibility"
)
