from collections.abc import Iterator
from datetime import datetime

from django.db.models import Q, QuerySet
from django.urls import reverse

from landing.models import (
    ForgeOutage,
    Landing,
    LandingRequest,
    LandingState,
    PullRequest,
    PullRequestState,
)
from orchestrator.core.db import RareRows
from orchestrator.core.text import listing
from tasks.attention import Item, Suppression, Wait
from tasks.models import BEGUN_STATUSES, Task, Turn

_FAILED = RareRows(LandingRequest.objects.needing_the_person())
_QUEUED = RareRows(LandingRequest.objects.queued().select_related(None))
_CLEANING = RareRows(Landing.objects.filter(state=LandingState.CLEANING))
_OPEN = RareRows(PullRequest.objects.filter(state=PullRequestState.OPEN))
_OUTAGES = RareRows(ForgeOutage.objects.all())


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


def forge_outages(tasks: QuerySet[Task]) -> Iterator[Item]:
    for outage in _OUTAGES.filter():
        for each in _OPEN.filter(task__in=tasks, task__project=outage.pk):
            yield Item(
                each.task_id,
                "forge_unavailable",
                "Forge unavailable",
                outage.since,
                outage.message,
                "landing/forge.html#outage",
                outage,
                outage=f"forge-{outage.pk}",
            )


def pull_requests(tasks: QuerySet[Task]) -> Iterator[Item | Suppression]:
    is_idle = ~Q(task__in=Turn.objects.live().values("task"))
    for each in _OPEN.filter(is_idle, task__in=tasks, task__status__in=BEGUN_STATUSES):
        if each.repair_turn_id:
            yield from (Suppression(each.task_id, kind) for kind in ("ready", "finished"))
        else:
            yield from _needs_of(each)


def _needs_of(pull_request: PullRequest) -> Iterator[Item]:
    def item(kind: str, label: str, since: datetime, summary: str, template: str) -> Item:
        url = reverse("task-diff", args=[pull_request.task_id])
        summary = f"Pull request {pull_request}: {summary}"
        return Item(
            pull_request.task_id, kind, label, since, summary, template, pull_request, url=url
        )

    if at := pull_request.stopped_at:
        yield item(
            "repair_stopped",
            "Not kept green",
            at,
            pull_request.stop_reason,
            "landing/forge.html#stopped",
        )
    if at := pull_request.changes_requested_at:
        yield item(
            "changes_requested",
            "Changes requested",
            at,
            "a reviewer asks for changes.",
            "landing/forge.html#changes-requested",
        )
    # While other checks still run, one that is kept green has yet to have its round.
    is_in_hand = pull_request.keeps_green and pull_request.has_pending_checks
    if (at := pull_request.failing_since) and not is_in_hand:
        names = listing([check["name"] for check in pull_request.failed_checks])
        yield item("ci_failure", "CI failed", at, names, "tasks/attention.html#checks")


def open_pull_requests(tasks: QuerySet[Task]) -> Iterator[Wait]:
    for each in _OPEN.filter(task__in=tasks):
        state = "merges when ready" if each.auto_merge else "is open"
        yield Wait(each.task_id, f"Pull request {each} {state}")
