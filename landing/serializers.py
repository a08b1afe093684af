"""Landings as the JSON routes give them."""

from typing import Any

from landing.branch_status import BranchStatus
from landing.models import Landing, LandingRequest, PullRequest
from orchestrator.core.api import as_json
from projects.forges.contract import Thread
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
    threads, unsent = pull_request.all_threads, pull_request.unsent_threads
    about = ("url", "state", "head", "checks", "auto_merge", "note", "keeps_green", "rounds_left")
    return as_json(pull_request, *about) | {
        "draft": pull_request.is_draft,
        "reviewDecision": pull_request.review_decision or None,
        "threads": [_thread_json(each, unsent) for each in threads if each.path],
        "comments": [_thread_json(each, unsent) for each in threads if not each.path],
    }


def _thread_json(thread: Thread, unsent: list[Thread]) -> Json:
    first, *replies = (as_json(each, "author", "body") for each in thread.comments)
    about = as_json(thread, "id", "path", "line", "resolved")
    return {**about, **first, "replies": replies, "unsent": thread in unsent}


def queue_entry_json(request: LandingRequest) -> Json:
    failure = {"code": request.error_code, "message": request.error} if request.error_code else None
    waits_for = request.error if request.error and not failure else None
    about = as_json(request, "id", "task_id", "chain_id", "base_branch", "tree", "state")
    return about | {"checkId": request.check_run_id, "failure": failure, "waitsFor": waits_for}
