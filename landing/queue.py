"""What the person does to the landing queue."""

from contextlib import nullcontext
from typing import Any

from django.db.models import QuerySet

from chains import stack as chain_stack
from chains.models import Chain
from checks import actions as checks
from landing import actions, preparing, shown, stacks
from landing.models import LandingRequest, RequestState, Route
from orchestrator.core import db
from orchestrator.core.errors import Refusal
from projects.models import Project
from reviews import carrying
from reviews.models import Kind, ReceiptKind, Request, State
from tasks import worktree_actions
from tasks.guards import Attempt, Operation
from tasks.models import CLOSED_STATUSES, Task
from tasks.turns.actions import send_message
from worktrees import sync


def add(
    subject: Task | Chain, *, through: int | None = None, tree: str = "", **about: Any
) -> LandingRequest:
    """A second click on Land changes nothing, and so need not wait for a landing under way."""
    top = (
        subject if isinstance(subject, Task) else chain_stack.through(subject.stack(), through)[-1]
    )
    known = LandingRequest.objects.queued().filter(task=top.pk, tree=tree).first()
    if known and not about.get("confirmed_by"):
        return known
    return actions.land(subject, Route.QUEUE, through=through, tree=tree, **about)


def accepted_work(project: Project) -> QuerySet[Request]:
    """The accepted code reviews of open tasks that stand alone and are not queued."""
    accepted = Request.objects.with_related().filter(kind=Kind.CODE, state=State.ACCEPTED)
    return (
        accepted.filter(task__project=project, task__trashed_at=None, task__step=None)
        .exclude(task__status__in=CLOSED_STATUSES)
        .exclude(current__receipts__kind=ReceiptKind.LANDED)
        .exclude(task__in=LandingRequest.objects.queued().values("task"))
    )


def add_accepted(project: Project) -> list[str]:
    """Returns why each that was left out was."""
    refusals = []
    for review in accepted_work(project):
        accepted = carrying.carriable_acceptance(review) or review.submission.artifact
        try:
            add(review.task, tree=accepted.tree, base=accepted.base)
        except Refusal as refusal:
            refusals.append(f"“{review.task}”: {refusal.message}")
    return refusals


def try_again(failed: LandingRequest, confirmed_by: str = "") -> LandingRequest:
    _require(failed, RequestState.FAILED)
    if failed.error_code == "tree_changed":
        raise Refusal("tree_changed", "The work has changed. Read its diff, and land it there.")
    preparing.require_route(failed.task.project, Route.QUEUE)
    with stacks.locked(failed.chain or failed.task, failed.task_id) as stack:
        work = preparing.read_work(stack, Route.QUEUE)
        about = {"message": failed.message, "confirmed_by": confirmed_by}
        return actions.submit(work, shown.after_waiting(failed, work), Route.QUEUE, **about)


def shift(request: LandingRequest, *, earlier: bool) -> None:
    with db.write(durable=True):
        _require(request, RequestState.QUEUED)
        same_project = LandingRequest.objects.queued().filter(task__project=request.task.project_id)
        line = list(same_project.filter(base_branch=request.base_branch))
        index = line.index(request) + (-1 if earlier else 1)
        if 0 <= index < len(line):
            own, other = request.position, line[index]
            request.update(position=other.position)
            other.update(position=own)


def remove(request: LandingRequest) -> None:
    """Also how a failure is dismissed. It waits for a merge that has begun."""
    task = request.task
    may_be_merging = request.state == RequestState.QUEUED and not task.turns.live().exists()
    with task.checkout.lock(wait=5) if may_be_merging else nullcontext(), db.write(durable=True):
        _require(request, RequestState.QUEUED, RequestState.FAILED)
        _drop(request)


def remove_leaving_task(attempt: Attempt) -> None:
    """At once, or a task that came back before its turn in the queue would land unasked."""
    if attempt.operation in (Operation.MOVE, Operation.DELETE, Operation.CANCEL):
        in_queue = LandingRequest.objects.of_the_queue().filter(task=attempt.task)
        for request in in_queue.filter(state__in=(RequestState.QUEUED, RequestState.FAILED)):
            _drop(request)


def _drop(request: LandingRequest) -> None:
    request.move_to(RequestState.REMOVED)
    if (run := request.check_run) and not LandingRequest.objects.queued().filter(check_run=run):
        checks.stop(run)


def send_to_agent(failed: LandingRequest) -> None:
    """The base is merged in first, so that the agent has the files that failed."""
    _require(failed, RequestState.FAILED)
    task, run = failed.task, failed.check_run
    if not sync.is_under_way(task.checkout) and failed.error_code != "conflict_markers":
        worktree_actions.sync_task(task)
    if sync.is_under_way(task.checkout):
        worktree_actions.ask_agent_to_resolve(task)
    else:
        cause = checks.report(run) if run and failed.error_code == "check_failed" else ""
        send_message(
            task,
            f"Your work could not land on {task.checkout.base_branch}, which has now been merged "
            f"into your branch. {cause or failed.error}\n\nFix the cause.",
        )


def _require(request: LandingRequest, *states: RequestState) -> None:
    request.refresh_from_db()
    if request.state not in states:
        raise Refusal("entry_ended", f"This entry is {request.state} now.")
