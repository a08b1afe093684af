from collections.abc import Iterator

from django.db.models import QuerySet
from django.urls import reverse

from landing.models import Landing, LandingRequest, LandingState, PullRequest, PullRequestState
from orchestrator.core.text import listing
from tasks.attention import Item, Suppression, Wait
from tasks.models import Task, TurnState


def failed_landings(tasks: QuerySet[Task]) -> Iterator[Item]:
    for entry in LandingRequest.objects.needing_the_person().filter(task__in=tasks):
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
    queued = LandingRequest.objects.queued().filter(task__in=tasks)
    return (Suppression(pk, "chain_review") for pk in queued.values_list("task", flat=True))


def queued_landings(tasks: QuerySet[Task]) -> Iterator[Wait]:
    for entry in LandingRequest.objects.queued().filter(task__in=tasks):
        yield Wait(entry.task_id, entry.error or f"In the queue for {entry.base_branch}")


def unfinished_cleanups(tasks: QuerySet[Task]) -> Iterator[Item]:
    for landing in Landing.objects.filter(task__in=tasks, state=LandingState.CLEANING):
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
    failing = _open(tasks).filter(failing_since__isnull=False)
    for each in failing.exclude(task__turns__state__in=(TurnState.WAITING, TurnState.RUNNING)):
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


def _open(tasks: QuerySet[Task]) -> QuerySet[PullRequest]:
    return PullRequest.objects.filter(task__in=tasks, state=PullRequestState.OPEN)


def open_pull_requests(tasks: QuerySet[Task]) -> Iterator[Wait]:
    for each in _open(tasks):
        state = "merges when ready" if each.auto_merge else "is open"
        yield Wait(each.task_id, f"Pull request {each} {state}")
