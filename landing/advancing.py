"""Takes a prepared request to its target: the local base branch, or a forge."""

from checks import actions as checks
from checks.models import RunState
from landing import preparing, pull_requests, shown, stacks
from landing.local import base_branch, merge, recovery
from landing.models import LandingRequest, RequestState, Route
from landing.stacks import Work
from orchestrator.core import db, repository
from orchestrator.core.errors import Refusal
from reviews import carrying
from reviews import guard as review_guard
from tasks import reclaiming, statuses, transcript
from tasks.models import Status
from worktrees import bases

# Hooks can take so long that the person has left, so these are also put in the transcript.
_SLOW_FAILURES = ("commit_failed", "git_failed")


def advance_now(request: LandingRequest, work: Work) -> None:
    """In the process that made the request, and under its stack's locks."""
    with db.write(durable=True):
        request.state = RequestState.RUNNING
        request.save()
        request.announce()
    try:
        request.update(**preparing.commit(request, work))
        if request.route == Route.MERGE:
            merge.merge(request, work)
        elif request.route == Route.OPEN_PULL_REQUEST:
            pull_requests.open_or_update(request, work)
        else:
            pull_requests.merge(request, work)
    except Exception as error:
        fail(request, error if isinstance(error, Refusal) else Refusal("fault", str(error)))
        raise
    request.move_to(RequestState.AT_FORGE)  # unless it has landed


def advance_queued(request: LandingRequest) -> None:
    """As far as it can go now. Each try starts from the base as it then is."""
    task = request.task
    preparing.require_route(task.project, Route.QUEUE)
    recovery.require_clean(task.project)
    base_branch.require_unlocked(task.project.folder, request.base_branch)
    merge.idle_owner_of_base(task)
    if request.error:
        request.update(error="")
    with (
        stacks.locked(request.chain or task, task.pk) as stack,
        recovery.project_lock(task.project),
    ):
        recovery.settle_interrupted(task)
        request.refresh_from_db()
        if stack.top.status == Status.CANCELLED:  # while it was being queued, or before that
            request.move_to(RequestState.REMOVED)
        if request.state != RequestState.QUEUED:
            return
        if (now := stack.top.checkout.base_branch) != request.base_branch:
            raise Refusal("base_changed", f"Its base is now {now}. Land it again.")
        work = preparing.read_work(stack, Route.QUEUE)
        request.base = shown.after_waiting(request, work).base
        work = preparing.examine(request, work)
        request.update(**preparing.commit(request, work))
        merged = merge.rehearse(work.stack.top, work.base, request.head)
        merged_tree = repository.tree_of(work.base.folder, merged) or ""
        if task.project.check_command and not _has_passed(request, merged, merged_tree):
            return
        try:
            _carry_acceptances(request, work)
            merge.merge(request, work, only_tree=merged_tree)
        except Refusal:
            if bases.read_base(work.stack.top.checkout).local == work.base.local:
                raise
            return  # the base has moved meanwhile, so the next try checks the new result
    reclaiming.after_landing(task)


def _has_passed(request: LandingRequest, merged: str, merged_tree: str) -> bool:
    """Asks for a check of the merged result if there is none, and refuses if that has failed."""
    run, command = request.check_run, request.task.project.check_command
    if run is None or (run.tree, run.command) != (merged_tree, command):
        run = checks.request(request.task, merged)
        request.update(check_run=run)
    if run.is_live or run.has_passed:
        return run.has_passed
    if run.state == RunState.FAILED:
        raise Refusal("check_failed", f"Merged with {request.base_branch}, it fails. {run.ending}")
    raise Refusal("not_checked", run.ending)


def _carry_acceptances(request: LandingRequest, work: Work) -> None:
    for task in work.stack.tasks:
        for acceptance in carrying.carriable_acceptances(task):
            if task.project.check_command:
                carrying.carry_acceptance(acceptance, "the check passes on the merged result")
            elif request.confirmed_by:
                carrying.carry_acceptance(
                    acceptance, "the person has confirmed it", request.confirmed_by
                )
            elif acceptance.request.required:
                same = f"It is the change that you accepted: {acceptance.why}."
                raise Refusal("confirm_carry", f"{same} No check can vouch for it.")
        review_guard.require_satisfied(task)


def fail(request: LandingRequest, refusal: Refusal) -> None:
    task = request.task
    with db.write(durable=True):
        task.checkout.refresh_from_db(fields=["content_epoch"])
        cause = {"error_code": refusal.code, "error": refusal.message}
        if not request.move_to(RequestState.FAILED, epoch=task.checkout.content_epoch, **cause):
            return
        if request.route == Route.QUEUE:
            statuses.set_status(task, Status.IN_REVIEW, only_from=[Status.DONE])
            transcript.notice(task, f"It did not land. {refusal.message}")
        elif request.route == Route.MERGE and refusal.code in _SLOW_FAILURES:
            is_unknown = task.pk in recovery.tasks_being_landed()  # git has yet to say
            outcome = "The merge was interrupted." if is_unknown else "Nothing was merged."
            transcript.notice(task, f"{outcome} {refusal.message}")
