from orchestrator.core.admin import HistoryAdmin
from planning.models import Writeup

HistoryAdmin.register(Writeup, "project", "kind", "state", "written_at")
