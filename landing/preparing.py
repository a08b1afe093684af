"""The first stage of every request: read the work, refuse what is unfit, and commit it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from chains import access as chain_access
from chains import counts
from chains import stack as chain_stack
from landing import landed_steps, pull_requests, shown
from landing.local import merge, recovery
from landing.models import LandingRequest, Route
from landing.stacks import Stack, Work
from orchestrator.core import repository
from orchestrator.core.errors import Refusal
from projects.models import Project
from reviews import carrying
from reviews import guard as review_guard
from tasks.models import Status, Task
from worktrees import bases, changes, checkouts, committing, readiness, repair
from worktrees.changes import Changes
from worktrees.committing import CommitMessage


def require_route(project: Project, route: str) -> None:
    if project.lands_by_pull_request and route in (Route.QUEUE, Route.MERGE):
        message = "This project lands by pull request. Open one instead."
        raise Refusal("lands_by_pull_request", message)
    if not project.lands_by_pull_request and route == Route.OPEN_PULL_REQUEST:
        message = "This project lands by merge. Change that in its settings first."
        raise Refusal("lands_by_merge", message)


def read_work(stack: Stack, route: str) -> Work:
    task, checkout = stack.top, stack.top.checkout
    if not checkout.branch:
        raise readiness.nothing_to_land()
    if recovery.settle_interrupted(task):
        task.refresh_from_db()
    if not stack.chain:
        _require_worth_checking_out(task)
    repair.ensure(task.checkout)
    if route == Route.OPEN_PULL_REQUEST:
        return Work.read(stack, pull_requests.base_on_the_remote(task))
    return Work.read(stack, bases.read_base(task.checkout))


def _require_worth_checking_out(task: Task) -> None:
    """A landed task may be asked to land again, and a new worktree would outdate its review."""
    checkout = task.checkout
    if not checkout.has_files and not checkouts.is_stray(checkout):
        own = changes.current(checkout, base := bases.read_base(checkout))
        # With its branch gone too, only its status can tell.
        if not (readiness.has_work(checkout, base, own) if own else task.status != Status.DONE):
            raise readiness.nothing_to_land()


def examine(request: LandingRequest, work: Work) -> Work:
    """Refuse unless the work may land by the request's route. Returns what is still to land."""
    if not work.stack.chain and work.is_empty:
        readiness.require_clean_submodules(work.stack.top.checkout)
        raise readiness.nothing_to_land()
    shown.require_as_shown(request.shown, work)
    if work.stack.chain:
        work = landed_steps.leave_out(work)
    stack = work.stack
    if stack.steps:
        chain_stack.require_fixes(stack.steps)
    own_changes = []
    for task in stack.tasks:
        with _naming_the_step(stack, task):
            own_changes.append(_examine_task(request, work, task))
    if stack.steps:
        chain_stack.require_stacked(stack.steps)
    if stack.chain:
        landed_steps.require_some_work(work)
        request.steps = list(map(_step_record, stack.tasks, own_changes))
    if request.route == Route.MERGE:
        merge.require_base_idle(stack.top)
    elif request.route == Route.OPEN_PULL_REQUEST:
        pull_requests.require_can_open(stack)
    return work


def _examine_task(request: LandingRequest, work: Work, task: Task) -> Changes:
    checkout, base, own = task.checkout, work.base, work.changes
    if task != work.stack.top:
        if checkout.has_files:
            repair.ensure(checkout)
        if (below := changes.current(checkout, base := bases.read_base(checkout))) is None:
            raise Refusal("stack_broken", "Its branch is gone.")
        own = below
    if checkout.has_files:
        readiness.require_fit(checkout, base, own)
    is_committed = own.tree == repository.tree_of(base.folder, own.head)
    if not is_committed and task != work.stack.top:
        message = "It has uncommitted edits, which the later steps lack. Commit or undo them."
        raise Refusal("stack_broken", message)
    if request.route == Route.QUEUE:
        # Called for its refusal of a review that would not hold even once carried.
        carrying.carriable_acceptances(task)
    elif request.route != Route.OPEN_PULL_REQUEST or work.stack.chain or request.submission:
        review_guard.require_satisfied(task)
        head = own.head if is_committed else ""
        review_guard.require_accepted_head(task, head, None, request.submission)
    return own


@contextmanager
def _naming_the_step(stack: Stack, task: Task) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        if not stack.chain:
            raise
        raise chain_access.refusal_for_step(
            stack.steps[stack.tasks.index(task)], refusal
        ) from refusal


def _step_record(task: Task, own: Changes) -> dict[str, Any]:
    pins = {"head": own.head, "tree": own.tree, "epoch": task.checkout.content_epoch}
    return {"task_id": task.pk, **pins, "additions": own.additions, "deletions": own.deletions}


def commit(request: LandingRequest, work: Work) -> dict[str, Any]:
    """Commit what is pending. Returns the fields of the request that pin the result."""
    task, head = work.stack.top, work.changes.head
    if request.route != Route.MERGE_PULL_REQUEST:  # which merges the commit that was pushed
        message = CommitMessage(request.message, task.title)
        head = committing.commit_exactly(task.checkout, request.tree, message)
    for record, step in zip(request.steps, work.stack.tasks, strict=False):
        if own := counts.before_syncing(step):  # after the commit, which may have ended a sync
            record.update(additions=own.additions, deletions=own.deletions)
    count = shown.count_commits(work.base, head)
    return {"head": head, "base": work.start, "commit_count": count, "steps": request.steps}
