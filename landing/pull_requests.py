"""Lands a task by pull request: push, open or update, and merge the very commit that was pushed."""

from contextlib import nullcontext, suppress

from django.utils import timezone

from chains import stack as chain_stack
from landing import forge_outages, pull_request_drafts, pull_request_poll, push_targets
from landing.models import LandingRequest, PullRequest, PullRequestState, RequestState
from landing.push_targets import PushTarget
from landing.stacks import Stack, Work
from orchestrator.core import db, git, repository
from orchestrator.core.errors import Refusal
from projects.forges import registry
from projects.forges.contract import Forge, Proposal, Unavailable
from projects.models import without_credentials
from reviews import guard as review_guard
from tasks import transcript
from tasks.models import Task
from worktrees import bases, committing, remote, snapshots
from worktrees.bases import Base
from worktrees.remote import Upstream

_NOT_YET_SEEN: dict[str, object] = {
    **dict.fromkeys(("note", "stamp", "their_head", "stop_reason"), ""),
    **dict.fromkeys(
        ("failing_since", "changes_requested_at", "read_at", "repair_turn", "stopped_at")
    ),
    "checks": [],
}


def base_on_the_remote(task: Task) -> Base:
    """Otherwise the push would bring the base's own commits along, which the diff does not show."""
    upstream, name = upstream_of(task), task.checkout.base_branch
    if not (base := bases.read_base(task.checkout)).upstream:
        remote.fetch(task.project, name)
        base = bases.read_base(task.checkout)
    if not base.upstream:
        message = f"{upstream.remote} has no {name}. Push that branch yourself first."
        raise Refusal("base_not_pushed", message)
    return base


def require_can_open(stack: Stack) -> None:
    task = stack.top
    if stack.chain:
        chain_stack.require_no_pull_request(
            [each for each in stack.chain.stack() if each.pk != task.pk]
        )
    # Nothing is committed or pushed unless the forge answers.
    remote.forge_of(task.project, task.checkout.base_branch).permissions()


def upstream_of(task: Task) -> Upstream:
    if upstream := remote.upstream_of(task.project, task.checkout.base_branch):
        return upstream
    raise Refusal("no_remote", "This repository has no remote to open a pull request on.")


def open_or_update(request: LandingRequest, work: Work) -> None:
    """Push the request's commit, and open a pull request for it unless one is open."""
    task, head, upstream = work.stack.top, request.head, upstream_of(work.stack.top)
    _require_squash_absorbed(task, head)
    known = open_one(task)
    with pull_request_poll.lock(known) if known else nullcontext():
        if known and known.head != head:
            # It was agreed to for the old commit, and the forge would keep it for the new one.
            call_off_auto_merge(task)
        forge = (
            registry.of_pull_request(known.url)
            if known
            else registry.of_remote(task.project.folder, upstream.remote)
        )
        target = push_targets.of(task, forge, upstream)
        _push(task, upstream, target, head)
        if not known:
            url = _open(request, work, forge, upstream, target)
        elif forge.view(known.number).base_branch != upstream.branch_there:
            forge.retarget(known.number, upstream.branch_there)
        with db.write(durable=True):
            pull_request = known or PullRequest.objects.create(
                task=task, url=url, is_draft=request.draft
            )
            pull_request.update(
                base_branch=request.base_branch,
                head=head,
                tree=request.tree,
                additions=work.changes.additions,
                deletions=work.changes.deletions,
                pushed_at=timezone.now(),
                **_NOT_YET_SEEN,
            )
            task.checkout.update(
                pushed_head=head, push_remote=target.remote, push_branch=target.branch
            )
            transcript.notice(task, f"Pushed {head[:8]} to pull request {pull_request}.")


def call_off_auto_merge(task: Task) -> None:
    """For a task that is to go, or to be held back: the forge would still land it."""
    if not (pull_request := open_one(task)):
        return
    if not pull_request.auto_merge and forge_outages.is_backing_off(task.project_id):
        return
    with pull_request_poll.lock(pull_request):
        pull_request.refresh_from_db()
        was_pending, is_too_late = pull_request.auto_merge, False
        try:
            if (forge := registry.of_pull_request(pull_request.url)).can_wait_to_merge:
                # Someone may have set it to merge on the site since the last poll.
                seen = forge.view(pull_request.number)
                was_pending |= seen.is_set_to_merge
                is_too_late = pull_request_poll.call_off(forge, seen).state == "merged"
        except Refusal as refusal:
            if not was_pending:
                return  # being offline does not block a task that nobody is known to be merging
            raise Refusal(
                refusal.code,
                f"Pull request {pull_request} is set to merge, and that was not called off. "
                f"{refusal.message} To go on regardless, press “Stop following” in its Diff tab.",
            ) from refusal
        if not was_pending:
            return
        if is_too_late:
            with suppress(Refusal):  # it shows as the pull request's note
                pull_request_poll.refresh(pull_request)
        with db.write(durable=True):
            pull_request.update(auto_merge=False)
            if not is_too_late:
                pull_request_poll.report_auto_merge_ended(pull_request)
    if is_too_late:
        message = (
            f"{forge.label} merged pull request {pull_request} before that could be called off."
        )
        raise Refusal("already_merged", message)


def forget(task: Task) -> None:
    """Stop following the pull request, without asking the forge. It stays as it is there."""
    with db.write(durable=True):
        (pull_request := require_open(task)).update(state=PullRequestState.FORGOTTEN, note="")
        for request in LandingRequest.objects.filter(task=task, state=RequestState.AT_FORGE):
            request.move_to(RequestState.REMOVED)
        still = " It may still merge there." * pull_request.auto_merge
        transcript.notice(task, f"Pull request {pull_request} is no longer followed.{still}")


def open_one(task: Task) -> PullRequest | None:
    return task.pull_requests.filter(state=PullRequestState.OPEN).last()


def require_open(task: Task) -> PullRequest:
    if pull_request := open_one(task):
        return pull_request
    raise Refusal("no_pull_request", "This task has no open pull request.")


def _require_squash_absorbed(task: Task, head: str) -> None:
    if bases.read_base(task.checkout).lacks_squash(head):
        raise Refusal(
            "sync_first", "Sync first, or the forge would show the work that has landed as new."
        )


def _push(task: Task, upstream: Upstream, target: PushTarget, head: str) -> None:
    if target.branch in (upstream.branch_there, task.project.base_branch):
        raise Refusal("push_refused", "Orchestrator never pushes to a base branch.")
    snapshots.keep_commit(task.checkout, f"pushed/{head}", head)
    hooks, ref = committing.hooks_of(task.checkout).config, repository.branch_ref(target.branch)
    try:
        remote.push(task.checkout.folder, target.remote, head, ref, hooks)
    except git.GitError as error:
        if "[rejected]" in error.detail:
            raise Refusal(
                "push_refused",
                f"{target.branch} on {target.remote} has commits that this task lacks, and "
                "Orchestrator never force-pushes. Pull their commits first.",
            ) from error
        raise Refusal("push_failed", without_credentials(error.message), retryable=True) from error


def _open(
    request: LandingRequest, work: Work, forge: Forge, upstream: Upstream, target: PushTarget
) -> str:
    """One that is already open for the branch that took our push is ours, as after a crash."""
    for found in forge.open_pull_requests(target.branch):
        if found.repository.lower() == target.repository.lower():
            return found.url
    tasks, chain = work.stack.tasks, work.stack.chain
    whole = chain_stack.combined(work.stack.steps) if chain else work.changes
    drafted = pull_request_drafts.draft(tasks, chain, whole, work.base.target, request.message)
    body = (
        drafted.body if request.body is None else pull_request_drafts.closing(tasks, request.body)
    )
    where = (upstream.branch_there, target.branch, target.repository)
    return forge.open(Proposal(request.title or drafted.title, body, *where, request.draft))


def merge(request: LandingRequest, work: Work) -> None:
    """Have the forge merge the very commit that was pushed."""
    task = work.stack.top
    pull_request = require_open(task)
    if (request.tree, request.base_branch) != (pull_request.tree, pull_request.base_branch):
        raise Refusal("not_pushed", "The diff is not what the pull request holds. Update it first.")
    review_guard.require_accepted_head(task, pull_request.head, None, request.submission)
    forge, failure = registry.of_pull_request(pull_request.url), None
    _require_own_base(pull_request, forge)
    try:
        if forge.can_wait_to_merge or not request.auto_merge:  # otherwise the poll merges it
            pull_request_poll.merge(pull_request, forge, may_wait=request.auto_merge)
    except Refusal as refusal:
        failure = refusal
        if isinstance(refusal, Unavailable) and forge.can_wait_to_merge:
            pull_request.update(auto_merge=True)  # it may be, until the forge says otherwise
    else:
        # Even if it was not asked to wait, since a merge queue may have taken it.
        pull_request.update(auto_merge=True, seen_head="")
    # The merge may have gone through though the answer was lost.
    with suppress(Refusal) if failure else nullcontext():
        pull_request_poll.refresh(pull_request)
    if failure and pull_request.state != PullRequestState.MERGED:
        raise failure


def _require_own_base(pull_request: PullRequest, forge: Forge) -> None:
    seen = forge.view(pull_request.number)
    if not pull_request_poll.aims_at_its_base(pull_request, seen):
        message = (
            f"On {forge.label}, it now aims at {seen.base_branch}, not at "
            f"{pull_request.base_branch}. Change its base back there, or change this task's."
        )
        raise Refusal("base_changed", message)


def refresh(task: Task) -> None:
    pull_request_poll.refresh(require_open(task))


def mark_ready(task: Task) -> None:
    pull_request = require_open(task)
    registry.of_pull_request(pull_request.url).mark_ready(pull_request.number)
    pull_request_poll.refresh(pull_request)
