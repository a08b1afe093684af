"""Decides which ways to land a page offers, and which of them is the main button."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from django.urls import reverse

from chains import revising
from chains import stack as chain_stack
from chains.models import Step
from chains.progress import Phase, Progress
from landing import stacks
from landing.branch_status import BranchStatus
from landing.local import recovery
from landing.models import (
    LandingRequest,
    PullRequest,
    PullRequestState,
    Route,
)
from orchestrator.core.errors import Refusal
from projects.models import Project
from reviews import carrying
from reviews import guard as review_guard
from tasks.models import CheckResult, Task


@dataclass(frozen=True)
class Button:
    label: str
    url: str
    icon: str = "git-merge"
    confirms: bool = False  # that an acceptance may be carried with no check
    dialog: str = ""  # where the form is that must be filled in first


@dataclass(frozen=True)
class MergeBar:
    key: str  # ends the ids of its elements
    draft: str  # the key under which the browser keeps a commit message
    title: str  # the default commit message
    main: Button | None
    others: list[Button]
    disabled_because: str = ""
    is_merging: bool = False
    objection: Refusal | None = None
    has_failed: bool = False  # its check, or its last landing
    has_unsent_comments: bool = False


def usual_route(project: Project) -> Route:
    if project.lands_by_pull_request:
        return Route.OPEN_PULL_REQUEST
    return Route.QUEUE if project.checks_before_landing else Route.MERGE


def _buttons(
    project: Project, urls: Mapping[Route, str], labels: Mapping[Route, str]
) -> tuple[Button, list[Button]]:
    route = usual_route(project)
    if route == Route.OPEN_PULL_REQUEST:
        return Button(labels[route], urls[route], "git-pull-request"), []
    if route == Route.QUEUE:
        other = Button("Merge now, unchecked", urls[Route.MERGE])
    else:
        other = Button("Land through the queue", urls[Route.QUEUE])
    return Button(labels[route], urls[route]), [other]


def for_task(task: Task, status: BranchStatus, pull_request: PullRequest | None) -> MergeBar:
    base, work = status.base_branch, status.work
    is_merging = task.pk in recovery.tasks_being_landed()
    pushed = pull_request if pull_request and pull_request.state == PullRequestState.OPEN else None
    verb = "Merging" if is_merging else "Squash" if task.project.squashes else "Merge"
    names = {Route.QUEUE: "land", Route.MERGE: "merge", Route.OPEN_PULL_REQUEST: "pull-request"}
    main, others = _buttons(
        task.project,
        {route: reverse(name, args=[task.pk]) for route, name in names.items()},
        {
            Route.QUEUE: f"Land on {base}",
            Route.MERGE: f"{verb} into {base}",
            Route.OPEN_PULL_REQUEST: f"{'Update' if pushed else 'Open'} pull request",
        },
    )
    if task.project.lands_by_pull_request and not pushed:
        main = replace(main, dialog=reverse("proposal", args=[task.pk]))
    is_pushed = pushed and (pushed.tree, pushed.base_branch, pushed.their_head) == (
        work.tree,
        base,
        "",
    )
    is_offered = work.files and not status.syncing and not is_pushed
    must_be_carried = carrying.must_be_carried(task)
    if must_be_carried:
        main, others = for_review(task, is_to_be_carried=True) or main, []
    objection, disabled_because = _objection(task, must_be_carried), ""
    if task.running:
        disabled_because = "The agent is still working"
    elif is_merging:
        disabled_because = "It is being landed"
    elif objection and objection.code == "chain_step":
        disabled_because = objection.message
    return MergeBar(
        str(task.pk),
        f"merge-{task.pk}",
        task.title,
        main if is_offered else None,
        others,
        disabled_because,
        is_merging and not task.project.lands_by_pull_request,
        objection,
        _has_failed(task, work.tree),
        task.comments.waiting().exists(),
    )


def _has_failed(task: Task, tree: str) -> bool:
    facts = getattr(task, "facts", None)
    if facts and (facts.tree, facts.check_result) == (tree, CheckResult.FAILED):
        return True
    requests = LandingRequest.objects.filter(task=task, tree=tree)
    return requests.exists() and requests.needing_the_person().exists()


def _objection(task: Task, must_be_carried: bool) -> Refusal | None:
    """As far as the rows tell."""
    try:
        if step := stacks.bottom_step(task):
            chain_stack.require_fixes([step])
    except Refusal as refusal:
        return refusal
    unsatisfied = [] if must_be_carried else list(task.reviews.unsatisfied())
    return review_guard.refusal_for(unsatisfied) if unsatisfied else None


def for_chain(now: Progress, top: Step, tree: str, pull_request: PullRequest | None) -> MergeBar:
    chain, which = now.chain, "all" if top == now.stack[-1] else f"through {top}"
    merge_url = reverse("chain-merge", args=[chain.pk])
    main, others = _buttons(
        chain.project,
        {
            Route.QUEUE: reverse("land-chain", args=[chain.pk]),
            Route.MERGE: merge_url,
            Route.OPEN_PULL_REQUEST: merge_url,
        },
        {
            Route.QUEUE: f"Land {which}",
            Route.MERGE: f"Merge {which}",
            Route.OPEN_PULL_REQUEST: f"{'Update' if pull_request else 'Open'} pull request",
        },
    )
    if chain.project.lands_by_pull_request and not pull_request:
        main = replace(main, dialog=reverse("chain-proposal", args=[chain.pk]))
    working = "The chain is still working" if now.phase == Phase.RUNNING else ""
    holder, scope = revising.comment_place(chain)
    return MergeBar(
        "chain",
        f"chain-merge-{chain.pk}",
        chain.title,
        main,
        others,
        working,
        has_failed=_has_failed(top.task, tree),
        has_unsent_comments=bool(holder and holder.comments.waiting().filter(scope=scope)),
    )


def for_review(task: Task, is_to_be_carried: object) -> Button | None:
    """The button that lands an accepted revision through the queue, if that is the way for it."""
    route = usual_route(task.project)
    if route == Route.QUEUE or (route == Route.MERGE and is_to_be_carried):
        label = "Land" if route == Route.QUEUE else "Confirm and land"
        return Button(label, reverse("land", args=[task.pk]), confirms=route == Route.MERGE)
    return None
