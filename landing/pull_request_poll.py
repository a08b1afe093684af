"""Brings an open pull request's row up to date with its forge, and records its landing once."""

import json
from collections import defaultdict
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from landing import forge_outages, recording
from landing.models import Landing, LandingRequest, PullRequest, PullRequestState, RequestState
from orchestrator.core import db, git, locks, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import storable
from projects.forges import registry
from projects.forges.contract import Decision, Forge, Method, PullRequestView, Review, Unavailable
from tasks import reclaiming, transcript
from tasks.models import TaskFacts
from worktrees import changes, remote, snapshots
from worktrees.staging import SnapshotPurpose

_LOCK_SECONDS = 90
_CALL_OFF_TRIES = 3  # auto-merge may queue it meanwhile, and may stay on after a dequeue
_FIRST_CHECK_WITHIN = timedelta(minutes=5)  # after a push; with none by then, there is no CI
_QUIET_PAUSE = timedelta(minutes=10)


def poll() -> None:
    """Ask about all of a repository's pull requests together."""
    groups: dict[int, dict[str, list[PullRequest]]] = defaultdict(lambda: defaultdict(list))
    followed = PullRequest.objects.filter(state=PullRequestState.OPEN, task__trashed_at=None)
    for each in followed.select_related("task").order_by("-pk"):
        groups[each.task.project_id][each.url.rpartition("/")[0]].append(each)
    for project_id, by_repository in groups.items():
        if not forge_outages.is_backing_off(project_id):
            with suppress(Unavailable), forge_outages.watching(project_id):
                for rows in by_repository.values():  # the newest first: an old address may be gone
                    _poll_together(rows)


def _poll_together(rows: list[PullRequest]) -> None:
    overdue = [each.number for each in sorted(rows, key=_due_at) if _due_at(each) <= timezone.now()]
    try:
        forge = registry.of_pull_request(rows[0].url)
        views = forge.poll({each.number: each.stamp for each in rows}, overdue)
    except Unavailable:
        raise
    except Refusal as refusal:  # such as a token that has lost its access to the repository
        raise Unavailable(refusal.code, refusal.message) from refusal
    seen = {view.number: view for view in views}
    for row in (each for each in rows if each.number in seen):
        try:
            _take(row, forge, seen[row.number])
        except Unavailable:
            raise
        except Refusal:  # it shows on the task, as the pull request's note
            continue


def _due_at(pull_request: PullRequest) -> datetime:
    """When its checks are next worth asking about, where each pull request costs a request."""
    is_awaited = (
        pull_request.has_pending_checks or pull_request.auto_merge or not pull_request.checks
    )
    if not pull_request.read_at:
        return pull_request.created_at
    return pull_request.read_at + (timedelta() if is_awaited else _QUIET_PAUSE)


def lock(pull_request: PullRequest) -> AbstractContextManager[None]:
    """Held around any change of it, so that no older answer from the forge is stored later."""
    busy = "The forge is still being asked about this pull request."
    return locks.hold(f"pull-request:{pull_request.pk}", wait=_LOCK_SECONDS, busy=busy)


def refresh(pull_request: PullRequest) -> None:
    with forge_outages.watching(pull_request.task.project_id):
        _take(pull_request, registry.of_pull_request(pull_request.url))


def _take(pull_request: PullRequest, forge: Forge, seen: PullRequestView | None = None) -> None:
    """Store `seen`, unless the row has changed since before it was read. Without it, ask now."""
    task, landed = pull_request.task, False
    before = (pull_request.head, pull_request.auto_merge, pull_request.read_at)
    with lock(pull_request):
        pull_request.refresh_from_db()
        is_outdated = seen and before != (
            pull_request.head,
            pull_request.auto_merge,
            pull_request.read_at,
        )
        if pull_request.state != PullRequestState.OPEN or is_outdated:
            return
        try:
            landed = _update(pull_request, forge, seen or forge.view(pull_request.number))
        except Refusal as refusal:
            if not isinstance(refusal, Unavailable):
                _store(pull_request, note=refusal.message)
            raise
        finally:  # or one that is always refused would stay first in line
            with db.write():
                PullRequest.objects.filter(pk=pull_request.pk).update(read_at=timezone.now())
        if pull_request.state != PullRequestState.OPEN:  # a request that has not landed never will
            for request in LandingRequest.objects.filter(task=task, state=RequestState.AT_FORGE):
                request.move_to(RequestState.REMOVED)
        _show_approval(pull_request)
    if landed:
        reclaiming.after_landing(task)


def _update(pull_request: PullRequest, forge: Forge, seen: PullRequestView) -> bool:
    """Whether this look found the task's work landed."""
    if seen.state == PullRequestState.MERGED:
        return _settle_merged(pull_request, seen)
    values = _of_review(pull_request, seen.review) if seen.review else {}
    values |= _of_head(pull_request, seen)
    if not aims_at_its_base(pull_request, seen):
        values["note"] = f"Its base was changed to {seen.base_branch} on {forge.label}."
    if seen.state == PullRequestState.CLOSED:
        transcript.notice(pull_request.task, f"Pull request {pull_request} was closed unmerged.")
    has_diverged = bool(values["their_head"]) or not aims_at_its_base(pull_request, seen)
    if seen.state == PullRequestState.OPEN:
        _follow_auto_merge(pull_request, forge, seen, has_diverged=has_diverged)
    _store(pull_request, state=seen.state, is_draft=seen.is_draft, stamp=seen.stamp, **values)
    if _is_ours_to_merge(pull_request, forge, seen):
        merge(pull_request, forge, may_wait=False)
        if (now := forge.view(pull_request.number)).state == PullRequestState.MERGED:
            return _settle_merged(pull_request, now)
    return False


def _of_head(pull_request: PullRequest, seen: PullRequestView) -> dict[str, Any]:
    folder, ours = pull_request.task.project.folder, pull_request.head
    is_other = seen.head != ours
    if (
        is_other
        and repository.has_commit(folder, seen.head)
        and repository.is_ancestor(folder, seen.head, ours)
    ):
        return {"their_head": "", "note": "The forge does not show the last push yet."}
    checks = [asdict(each) for each in seen.checks or ()]
    is_failing = any(check["state"] == "failed" for check in checks)
    note = "Your login there may not read its checks." if seen.checks is None else ""
    return {
        "their_head": seen.head if is_other else "",
        "note": "Someone else has pushed to this pull request." if is_other else note,
        "checks": checks,
        "failing_since": (pull_request.failing_since or timezone.now()) if is_failing else None,
    }


def _of_review(pull_request: PullRequest, review: Review) -> dict[str, Any]:
    threads = json.loads(
        storable(json.dumps(list(map(asdict, review.threads)), ensure_ascii=False))
    )
    values = {
        "review_decision": review.decision.value,
        "objection": review.objection,
        "threads": threads,
    }
    if set(review.objection.split()) - set(pull_request.objection.split()):
        return values | {"changes_requested_at": timezone.now()}
    return values if review.objection else values | {"changes_requested_at": None}


def _show_approval(pull_request: PullRequest) -> None:
    is_open = pull_request.state == PullRequestState.OPEN
    is_approved = is_open and pull_request.review_decision == Decision.APPROVED
    for facts in TaskFacts.objects.filter(pk=pull_request.task_id).exclude(is_approved=is_approved):
        facts.update(is_approved=is_approved)


def _follow_auto_merge(
    pull_request: PullRequest, forge: Forge, seen: PullRequestView, *, has_diverged: bool
) -> None:
    """A forge ends an auto-merge by itself, and people start and end one on its site."""
    if has_diverged and not pull_request.auto_merge:
        return
    is_pending = pull_request.auto_merge and not has_diverged
    if forge.can_wait_to_merge:
        # It was agreed to for another commit or base, and the forge would keep it for this one.
        now = call_off(forge, seen) if has_diverged else seen
        if now.state != PullRequestState.OPEN:
            return  # it has just been merged or closed, which the next look records
        is_pending = now.is_set_to_merge
    if is_pending != pull_request.auto_merge:
        with db.write():
            _store(pull_request, auto_merge=is_pending, seen_head=seen.head if has_diverged else "")
            if not is_pending:
                report_auto_merge_ended(pull_request)


def _is_ours_to_merge(pull_request: PullRequest, forge: Forge, seen: PullRequestView) -> bool:
    """Whether "Merge when ready" has come due, on a forge where we do the waiting."""
    is_waiting = seen.state == PullRequestState.OPEN and pull_request.auto_merge
    if not is_waiting or forge.can_wait_to_merge or seen.checks is None or pull_request.objection:
        return False
    if not seen.checks and timezone.now() < pull_request.pushed_at + _FIRST_CHECK_WITHIN:
        return False
    return seen.head == pull_request.head and all(each.state == "passed" for each in seen.checks)


def merge(pull_request: PullRequest, forge: Forge, *, may_wait: bool) -> None:
    """By the project's own style if the repository allows that, and else by one that it does."""
    allowed = forge.permissions().methods
    own = Method.SQUASH if pull_request.task.project.squashes else Method.MERGE
    method = own if own in allowed or not allowed else allowed[0]
    forge.merge(pull_request.number, pull_request.head, method, may_wait=may_wait)


def call_off(forge: Forge, seen: PullRequestView) -> PullRequestView:
    """End the auto-merge and leave the merge queue. Only what the forge says afterwards counts."""
    failure = Refusal(
        "still_set_to_merge", f"{forge.label} still has it set to merge.", retryable=True
    )
    for _ in range(_CALL_OFF_TRIES):
        if not seen.is_set_to_merge:
            break
        try:
            forge.call_off_merge(seen)
        except Refusal as refusal:
            failure = refusal
        before, seen = seen, forge.view(seen.number)
        if seen == before:
            break
    if seen.is_set_to_merge:
        raise failure
    return seen


def report_auto_merge_ended(pull_request: PullRequest) -> None:
    news = f"Pull request {pull_request} is no longer set to merge when ready."
    transcript.notice(pull_request.task, news)


def aims_at_its_base(pull_request: PullRequest, seen: PullRequestView) -> bool:
    upstream = remote.upstream_of(pull_request.task.project, pull_request.base_branch)
    return bool(upstream and upstream.ref_there == repository.branch_ref(seen.base_branch))


def _settle_merged(pull_request: PullRequest, seen: PullRequestView) -> bool:
    task = pull_request.task
    folder = task.project.folder
    upstream = remote.upstream_of(task.project, pull_request.base_branch)
    merged = {"state": PullRequestState.MERGED, "checks": list(map(asdict, seen.checks or ()))}
    if not upstream or not aims_at_its_base(pull_request, seen):
        note = f"It was merged into {seen.base_branch}, which is not this task's base."
        _store(pull_request, **merged, note=note)
        return False
    if not _holds_our_commit(pull_request, seen, upstream.remote):
        note = "It was merged with other commits than this task's, which have not landed."
        _store(pull_request, **merged, note=note)
        return False
    trouble = remote.fetch(task.project, pull_request.base_branch, seconds=git.QUICK_SECONDS)
    if not repository.contains(folder, upstream.ref_here, seen.merge_commit):
        raise Refusal(
            "not_fetched",
            f"It has been merged, but {upstream.name} does not show that yet. {trouble}".strip(),
            retryable=True,
        )
    landing = Landing(task=task, commit=seen.merge_commit, pull_request=pull_request)
    landing.has_other_commits = seen.head != pull_request.head
    for name in ("base_branch", "head", "tree", "additions", "deletions"):
        setattr(landing, name, getattr(pull_request, name))
    has_more = _tree_now(pull_request) != pull_request.tree
    with db.write(durable=True):
        _store(pull_request, **merged, note="")
        recording.record_landing(landing, has_unlanded_work=has_more)
    return True


def _holds_our_commit(pull_request: PullRequest, seen: PullRequestView, remote_name: str) -> bool:
    if seen.head == pull_request.head:
        return True
    task, there = pull_request.task, f"refs/pull/{pull_request.number}/head"
    folder, here = task.project.folder, snapshots.ref(task.checkout, "merged-head")
    theirs = remote.fetch_commit(folder, remote_name, there, here)
    return repository.is_ancestor(folder, pull_request.head, theirs)


def _tree_now(pull_request: PullRequest) -> str:
    with suppress(Refusal):
        if work := changes.current(pull_request.task.checkout, purpose=SnapshotPurpose.READ):
            return work.tree
    return ""


def _store(pull_request: PullRequest, **values: object) -> None:
    if any(getattr(pull_request, name) != value for name, value in values.items()):
        pull_request.update(**values)
