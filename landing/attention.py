from collections.abc import Iterator

from django.db.models import Q, QuerySet
from django.urls import reverse

from landing.models import (
    Landing,
    LandingRequest,
    LandingState,
    PullRequest,
    PullRequestState,
)
from orchestrator.core.db import RareRows
from orchestrator.core.text import listing
from tasks.attention import Item, Suppression, Wait
from tasks.models import Task, Turn

_FAILED = RareRows(LandingRequest.objects.needing_the_person())
_QUEUED = RareRows(LandingRequest.objects.queued().select_related(None))
_CLEANING = RareRows(Landing.objects.filter(state=LandingState.CLEANING))
_OPEN = RareRows(PullRequest.objects.filter(state=PullRequestState.OPEN))


def failed_landings(tasks: QuerySet[Task]) -> Iterator[Item]:
    for entry in _FAILED.filter(task__in=tasks):
        yield Item(
            entry.task_id,
            "landing_failure",
            "Confirm to land" if entry.error_code == "confirm_carry" else "Did not land",
            entry.changed_at,
            entry.error,
            "landing/parts.html#item",
            entry,
            covers="chain_review",
        )


def queued_chains(tasks: QuerySet[Task]) -> Iterator[Suppression]:
    return (Suppression(each.task_id, "chain_review") for each in _QUEUED.filter(task__in=tasks))


def queued_landings(tasks: QuerySet[Task]) -> Iterator[Wait]:
    for entry in _QUEUED.filter(task__in=tasks):
        yield Wait(entry.task_id, entry.error or f"In the queue for {entry.base_branch}")


def unfinished_cleanups(tasks: QuerySet[Task]) -> Iterator[Item]:
    for landing in _CLEANING.filter(task__in=tasks):
        yield Item(
            landing.task_id,
            "cleanup_pending",
            "Merge cut short",
            landing.created_at,
            landing.cleanup_note,
            "tasks/attention.html#cleanup",
            landing,
        )


def failing_checks(tasks: QuerySet[Task]) -> Iterator[Item]:
    is_idle = ~Q(task__in=Turn.objects.live().values("task"))
    for each in _OPEN.filter(is_idle, task__in=tasks, failing_since__isnull=False):
        names = listing([check["name"] for check in each.failed_checks])
        yield Item(
            each.task_id,
            "ci_failure",
            "CI failed",
            each.failing_since or each.created_at,
            f"Pull request {each}: {names}",
            "tasks/attention.html#checks",
            each,
            url=reverse("task-diff", args=[each.task_id]),
        )


def open_pull_requests(tasks: QuerySet[Task]) -> Iterator[Wait]:
    for each in _OPEN.filter(task__in=tasks):
        state = "merges when ready" if each.auto_merge else "is open"
        yield Wait(each.task_id, f"Pull request {each} {state}")
