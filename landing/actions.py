"""The one way to land. Every button and route that lands work calls `land`."""

from dataclasses import asdict
from typing import Any

from django.db.models import Max

from chains.models import Chain
from landing import advancing, preparing, pull_request_poll, pull_requests, stacks
from landing.landed_steps import AlreadyLanded
from landing.models import LandingRequest, PullRequest, PullRequestState, RequestState, Route, Shown
from landing.stacks import Work
from orchestrator.core import db
from tasks import reclaiming
from tasks.actions import mark_seen
from tasks.models import Status, Task


def land(
    subject: Task | Chain,
    route: Route,
    *,
    through: int | None = None,
    tree: str = "",
    base: str = "",
    only_update: bool = False,
    **about: Any,
) -> LandingRequest:
    """Make a request, and advance it at once unless its route is the queue.

    `tree` and `base` name the diff that the person read. A script may leave them out, and so agree
    to the diff as it is now. `about` sets the request's other fields.
    """
    preparing.require_route(subject.project, route)
    if route == Route.OPEN_PULL_REQUEST:
        _refresh_pull_requests(subject)  # one may have been merged since
        if only_update and isinstance(subject, Task):
            pull_requests.require_open(subject)
    elif route == Route.MERGE_PULL_REQUEST and isinstance(subject, Task):
        pull_requests.require_open(subject)
    elif route == Route.QUEUE and isinstance(subject, Task):
        step = stacks.bottom_step(subject)
        if step and subject.status != Status.CANCELLED:
            subject, through = step.chain, subject.pk
    with stacks.locked(subject, through) as stack:
        work = preparing.read_work(stack, route)
        shown = Shown(tree or work.changes.tree, base or work.start, work.changes.head)
        request = submit(work, shown, route, **about)
    if route == Route.MERGE:
        reclaiming.after_landing(stack.top)
    return request


def land_now(chain: Chain, **about: Any) -> None:
    """Merge the chain, or open its pull request if its project lands that way."""
    by_pull_request = chain.project.lands_by_pull_request
    land(chain, Route.OPEN_PULL_REQUEST if by_pull_request else Route.MERGE, **about)


def submit(work: Work, shown: Shown, route: Route, **about: Any) -> LandingRequest:
    """Call it under `stacks.locked`."""
    task, chain = work.stack.top, work.stack.chain
    request = LandingRequest(
        task=task, chain=chain, route=route, base_branch=work.base.branch, **asdict(shown), **about
    )
    try:
        work = preparing.examine(request, work)
    except AlreadyLanded:
        if route == Route.QUEUE:  # its caller is promised a place in the queue
            raise
        return request
    if route == Route.QUEUE:
        _queue(request, preparing.commit(request, work))
    else:
        advancing.advance_now(request, work)
    return request


def _refresh_pull_requests(subject: Task | Chain) -> None:
    tasks = [subject] if isinstance(subject, Task) else [step.task for step in subject.stack()]
    for pull_request in PullRequest.objects.filter(task__in=tasks, state=PullRequestState.OPEN):
        pull_request_poll.refresh(pull_request)


def _queue(request: LandingRequest, pins: dict[str, Any]) -> None:
    """It takes the place and the id of one that the task has in the queue already."""
    earlier = LandingRequest.objects.of_the_queue().filter(task=request.task)
    with db.write(durable=True):
        for failed in earlier.filter(state=RequestState.FAILED):
            failed.move_to(RequestState.REMOVED)
        if known := earlier.queued().first():
            request.pk, request.position = known.pk, known.position
            request.check_run = known.check_run
        else:
            last = LandingRequest.objects.aggregate(last=Max("position", default=0))["last"]
            request.position = last + 1
        request.save()
        request.update(**pins)
        mark_seen(request.task)
