from orchestrator.core.admin import HistoryAdmin
from reviews.models import (
    Action,
    Artifact,
    Cleanup,
    LineComment,
    Receipt,
    Repository,
    Request,
    SecondOpinion,
    Submission,
)
from tasks.admin import PartOfATaskAdmin

PartOfATaskAdmin.register(LineComment, "id", "task", "path", "line")
HistoryAdmin.register(SecondOpinion, "id", "task", "agent", "state", "outcome")
HistoryAdmin.register(Request, "id", "task", "output_key", "kind", "required", "state", "version")
HistoryAdmin.register(Submission, "id", "request", "revision", "submitted_by", "created_at")
HistoryAdmin.register(Artifact, "id", "__str__", "kind", "project", "created_at")
HistoryAdmin.register(
    Action, "id", "request", "verb", "actor", "state", "delivery", "error_code", "created_at"
)
HistoryAdmin.register(Receipt, "id", "submission", "kind", "created_at")
HistoryAdmin.register(Cleanup, "id", "task_number", "kind", "actor", "succeeded_at")
HistoryAdmin.register(Repository, "id", "common_dir")
