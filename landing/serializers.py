"""Landings as the JSON routes give them."""

from typing import Any

from landing.branch_status import BranchStatus
from landing.models import LandingRequest
from landing.models.landing import Landing
from landing.models.pull_request import PullRequest
from orchestrator.core.api import camel_case
from tasks.serializers import changes_json

Json = dict[str, Any]


def branch_status_json(status: BranchStatus | None) -> Json:
    if status is None:
        return changes_json(None)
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
    return {camel_case(name): getattr(landing, name) for name in names}


def pull_request_json(pull_request: PullRequest) -> Json:
    names = ("url", "state", "head", "checks", "auto_merge", "note")
    return {camel_case(name): getattr(pull_request, name) for name in names}


def queue_entry_json(request: LandingRequest) -> Json:
    names = ("id", "task_id", "chain_id", "base_branch", "tree", "state")
    failure = {"code": request.error_code, "message": request.error} if request.error_code else None
    waits_for = request.error if request.error and not failure else None
    about = {camel_case(name): getattr(request, name) for name in names}
    return about | {"checkId": request.check_run_id, "failure": failure, "waitsFor": waits_for}
