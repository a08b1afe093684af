from checks.models import CheckRun
from orchestrator.core.admin import HistoryAdmin

HistoryAdmin.register(CheckRun, "id", "project", "task", "state", "tree", "created_at")
