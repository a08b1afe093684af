from django.contrib import admin

from orchestrator.core.admin import HistoryAdmin
from reviews.models import Action, Artifact, Cleanup, Receipt, Repository, Request, Submission
from reviews.models.line_comment import LineComment
from reviews.models.second_opinion import SecondOpinion
from tasks.admin import PartOfATaskAdmin

for model, columns in {
    Request: ["task", "output_key", "kind", "required", "state", "version"],
    Submission: ["request", "revision", "submitted_by", "created_at"],
    Artifact: ["__str__", "kind", "project", "created_at"],
    Action: ["request", "verb", "actor", "state", "delivery", "error_code", "created_at"],
    Receipt: ["submission", "kind", "created_at"],
    Cleanup: ["task_number", "kind", "actor", "succeeded_at"],
    Repository: ["common_dir"],
}.items():
    filters = [name for name in columns if name in ("kind", "state", "verb")]
    admin.site.register(model, HistoryAdmin, list_display=["id", *columns], list_filter=filters)


@admin.register(LineComment)
class LineCommentAdmin(PartOfATaskAdmin[LineComment]):
    list_display = ["id", "task", "path", "line"]


@admin.register(SecondOpinion)
class SecondOpinionAdmin(HistoryAdmin[SecondOpinion]):
    list_display = ["id", "task", "agent", "state", "outcome"]
