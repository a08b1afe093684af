"""Brings an open pull request's row up to date with GitHub, and records its landing once."""

from contextlib import AbstractContextManager, suppress

from django.utils import timezone

from landing import recording
from landing.models import Landing, LandingRequest, PullRequest, PullRequestState, RequestState
from orchestrator.core import db, git, locks, repository
from orchestrator.core.errors import Refusal
from projects.forges import github
from tasks import reclaiming, transcript
from worktrees import changes, remote, snapshots
from worktrees.staging import SnapshotPurpose


def poll() -> None:
    for pull_request in PullRequest.objects.filter(
        state=PullRequestState.OPEN, task__trashed_at=None
    ):
        with suppress(Refusal):  # it shows on the task, as the pull request's note
            refresh(pull_request)


def lock(pull_request: PullRequest) -> AbstractContextManager[None]:
    """Held from asking GitHub to storing its answer, so that no older answer is stored later."""
    busy = "GitHub is still being asked."
    return locks.hold(f"pull-request:{pull_request.pk}", wait=github.GH_SECONDS, busy=busy)


def refresh(pull_request: PullRequest) -> None:
    task = pull_request.task
    with lock(pull_request):
        pull_request.refresh_from_db()
        if pull_request.state != PullRequestState.OPEN:
            return
        try:
            landed = _update(pull_request, github.view(task.project.folder, pull_request.url))
        except Refusal as refusal:
            _store(pull_request, note=refusal.message)
            raise
        if pull_request.state != PullRequestState.OPEN:  # a request that has not landed never will
            for request in LandingRequest.objects.filter(task=task, state=RequestState.AT_FORGE):
                request.move_to(RequestState.REMOVED)
    if landed:
        reclaiming.after_landing(task)


def _update(pull_request: PullRequest, seen: github.PullRequestView) -> bool:
    """Whether this look found the task's work landed."""
    if seen.state == PullRequestState.MERGED:
        return _settle_merged(pull_request, seen)
    note = "" if seen.head == pull_request.head else "Someone else has pushed to this pull request."
    if not aims_at_its_base(pull_request, seen):
        note = f"Its base was changed to {seen.base_branch} on GitHub."
    if seen.state == PullRequestState.CLOSED:
        transcript.notice(pull_request.task, f"Pull request {pull_request} was closed unmerged.")
    if seen.state == PullRequestState.OPEN:
        _follow_auto_merge(pull_request, seen, has_diverged=bool(note))
    is_failing = any(check["state"] == "failed" for check in seen.checks)
    since = (pull_request.failing_since or timezone.now()) if is_failing else None
    _store(pull_request, state=seen.state, checks=seen.checks, note=note, failing_since=since)
    return False


def _follow_auto_merge(
    pull_request: PullRequest, seen: github.PullRequestView, *, has_diverged: bool
) -> None:
    """GitHub ends an auto-merge by itself, and people start and end one on its site."""
    if has_diverged and not pull_request.auto_merge:
        return
    folder = pull_request.task.project.folder
    status = github.merge_status(folder, pull_request.url)
    if has_diverged:
        # It was agreed to for another commit or base, and GitHub would keep it for this one.
        status = github.call_off_merge(folder, pull_request.url, status)
    if status.state != PullRequestState.OPEN or status.is_pending == pull_request.auto_merge:
        return  # if it has just been merged or closed, the next look records that
    with db.write():
        seen_head = seen.head if has_diverged else ""
        _store(pull_request, auto_merge=status.is_pending, seen_head=seen_head)
        if not status.is_pending:
            report_auto_merge_ended(pull_request)


def report_auto_merge_ended(pull_request: PullRequest) -> None:
    news = f"Pull request {pull_request} is no longer set to merge when ready."
    transcript.notice(pull_request.task, news)


def aims_at_its_base(pull_request: PullRequest, seen: github.PullRequestView) -> bool:
    upstream = remote.upstream_of(pull_request.task.project.folder, pull_request.base_branch)
    return bool(upstream and upstream.ref_there == repository.branch_ref(seen.base_branch))


def _settle_merged(pull_request: PullRequest, seen: github.PullRequestView) -> bool:
    task = pull_request.task
    folder = task.project.folder
    upstream = remote.upstream_of(folder, pull_request.base_branch)
    merged = {"state": PullRequestState.MERGED, "checks": seen.checks}
    if not upstream or not aims_at_its_base(pull_request, seen):
        note = f"It was merged into {seen.base_branch}, which is not this task's base."
        _store(pull_request, **merged, note=note)
        return False
    if not _holds_our_commit(pull_request, seen, upstream.remote):
        note = "It was merged with other commits than this task's, which have not landed."
        _store(pull_request, **merged, note=note)
        return False
    trouble = remote.fetch(folder, pull_request.base_branch, seconds=git.QUICK_SECONDS)
    if not repository.contains(folder, upstream.ref_here, seen.merge_commit):
        raise Refusal(
            "not_fetched",
            f"GitHub has merged it, but {upstream.name} does not show that yet. {trouble}".strip(),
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


def _holds_our_commit(
    pull_request: PullRequest, seen: github.PullRequestView, remote_name: str
) -> bool:
    if seen.head == pull_request.head:
        return True
    task = pull_request.task
    folder, ref = task.project.folder, snapshots.ref(task.checkout, "merged-head")
    spec = f"+refs/pull/{pull_request.number}/head:{ref}"
    git.run(
        folder, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--", remote_name, spec
    )
    return repository.is_ancestor(folder, pull_request.head, ref)


def _tree_now(pull_request: PullRequest) -> str:
    with suppress(Refusal):
        if work := changes.current(pull_request.task.checkout, purpose=SnapshotPurpose.READ):
            return work.tree
    return ""


def _store(pull_request: PullRequest, **values: object) -> None:
    if any(getattr(pull_request, name) != value for name, value in values.items()):
        pull_request.update(**values)
