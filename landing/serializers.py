"""Landings as the JSON routes give them."""

from typing import Any

from landing.branch_status import BranchStatus
from landing.models import Landing, LandingRequest, PullRequest
from orchestrator.core.api import as_json
from tasks.serializers import changes_json

Json = dict[str, Any]


def branch_status_json(status: BranchStatus) -> Json:
    return {
        **changes_json(status.work),
        "ahead": status.ahead,
        "behind": status.behind,
        "conflicts": [each.path for each in status.conflicts],
        "needsChoice": [each.path for each in status.conflicts if each.needs_choice],
        "leftOut": status.work.left_out,
        "drift": status.drift,
    }


def landing_json(landing: Landing) -> Json:
    names = ("id", "base_branch", "commit", "tree", "additions", "deletions", "created_at")
    return as_json(landing, *names)


def pull_request_json(pull_request: PullRequest) -> Json:
    return as_json(pull_request, "url", "state", "head", "checks", "auto_merge", "note")


def queue_entry_json(request: LandingRequest) -> Json:
    failure = {"code": request.error_code, "message": request.error} if request.error_code else None
    waits_for = request.error if request.error and not failure else None
    about = as_json(request, "id", "task_id", "chain_id", "base_branch", "tree", "state")
    return about | {"checkId": request.check_run_id, "failure": failure, "waitsFor": waits_for}
