from django.contrib import admin

from landing.models import LandingRequest
from landing.models.coming_conflict import ComingConflict, ConflictScan
from landing.models.landing import Landing
from landing.models.pull_request import PullRequest
from orchestrator.core.admin import HistoryAdmin


@admin.register(LandingRequest)
class LandingRequestAdmin(HistoryAdmin[LandingRequest]):
    list_display = ["id", "task", "route", "base_branch", "state", "error_code", "changed_at"]
    list_filter = ["state"]


@admin.register(Landing)
class LandingAdmin(HistoryAdmin[Landing]):
    list_display = ["id", "task", "state", "base_branch", "commit", "created_at"]
    list_filter = ["state"]


@admin.register(PullRequest)
class PullRequestAdmin(HistoryAdmin[PullRequest]):
    list_display = ["url", "task", "state", "head", "auto_merge"]
    list_filter = ["state"]


@admin.register(ComingConflict)
class ComingConflictAdmin(HistoryAdmin[ComingConflict]):
    list_display = ["id", "task", "other", "files"]


@admin.register(ConflictScan)
class ConflictScanAdmin(HistoryAdmin[ConflictScan]):
    list_display = ["project"]
