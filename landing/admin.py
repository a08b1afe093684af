from landing.models import (
    ComingConflict,
    ConflictScan,
    ForgeOutage,
    Landing,
    LandingRequest,
    PullRequest,
    TurnCheck,
)
from orchestrator.core.admin import HistoryAdmin

HistoryAdmin.register(
    LandingRequest, "id", "task", "route", "base_branch", "state", "error_code", "changed_at"
)
HistoryAdmin.register(Landing, "id", "task", "state", "base_branch", "commit", "created_at")
HistoryAdmin.register(PullRequest, "url", "task", "state", "head", "auto_merge")
HistoryAdmin.register(ComingConflict, "id", "task", "other", "files")
HistoryAdmin.register(TurnCheck, "task", "state", "run", "tries_used")
HistoryAdmin.register(ConflictScan, "project")
HistoryAdmin.register(ForgeOutage, "project", "message", "retry_at")
