from chains.models import Chain, FixUp, Step
from orchestrator.core.admin import HistoryAdmin

HistoryAdmin.register(
    Chain, "id", "title", "project", "is_held", "created_at", search_fields=["title"]
)
HistoryAdmin.register(Step, "task", "chain", "position", "state", "pause")
HistoryAdmin.register(FixUp, "id", "about", "made_in", "is_open")
