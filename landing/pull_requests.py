"""Lands a task by pull request: push, open or update, and merge the very commit that was pushed."""

import re
from contextlib import nullcontext, suppress

from django.utils.text import Truncator

from chains import stack as chain_stack
from landing import pull_request_poll
from landing.models import LandingRequest, PullRequest, PullRequestState
from landing.stacks import Stack, Work
from orchestrator.core import db, git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import fenced, listing, without_terminal_codes
from projects.forges import github
from projects.models import without_credentials
from reviews import guard as review_guard
from tasks import transcript
from tasks.models import Task
from tasks.turns.actions import send_message
from worktrees import bases, committing, remote, snapshots
from worktrees.bases import Base
from worktrees.remote import Upstream

LOG_CHARACTERS = 20_000
_RUN_LINK = re.compile(r"(https://.+)/actions/runs/(\d+)")

_MOST_TITLE, _MOST_BODY = 256, 60_000  # GitHub refuses longer ones


def base_on_the_remote(task: Task) -> Base:
    """Otherwise the push would bring the base's own commits along, which the diff does not show."""
    upstream, name = _upstream(task), task.checkout.base_branch
    if not (base := bases.read_base(task.checkout)).upstream:
        remote.fetch(task.project.folder, name)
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
    # Nothing is committed or pushed unless gh works.
    which = _repository_option(task, _upstream(task))
    github.open_for(task.project.folder, which, task.checkout.branch)


def _upstream(task: Task) -> Upstream:
    if upstream := remote.upstream_of(task.project.folder, task.checkout.base_branch):
        return upstream
    raise Refusal("no_remote", "This repository has no remote to open a pull request on.")


def open_or_update(request: LandingRequest, work: Work) -> None:
    """Push the request's commit, and open a pull request for it unless one is open."""
    task, head = work.stack.top, request.head
    folder, upstream = task.project.folder, _upstream(task)
    _require_squash_absorbed(task, head)
    pull_request = open_one(task)
    if pull_request and pull_request.head != head:
        # It was agreed to for the old commit, and GitHub would keep it for the new one.
        call_off_auto_merge(task)
        pull_request.auto_merge = False
    _push(task, upstream, head)
    if pull_request is None:
        message = request.message or work.stack.chain_message
        url = _open(task, _repository_option(task, upstream), upstream, head, message)
        pull_request = PullRequest(task=task, url=url)
    elif github.view(folder, pull_request.url).base_branch != _name_there(upstream):
        github.run(folder, "pr", "edit", pull_request.url, f"--base={_name_there(upstream)}")
    pull_request.base_branch, pull_request.head = request.base_branch, head
    pull_request.tree = request.tree
    pull_request.additions, pull_request.deletions = work.changes.additions, work.changes.deletions
    pull_request.checks, pull_request.note, pull_request.failing_since = [], "", None
    with db.write(durable=True):
        pull_request.save()
        task.checkout.update(pushed_head=head)
        transcript.notice(task, f"Pushed {head[:8]} to pull request {pull_request}.")


def call_off_auto_merge(task: Task) -> None:
    """For a task that is to go, or to be held back: GitHub would still land it."""
    if not (pull_request := open_one(task)):
        return
    with pull_request_poll.lock(pull_request):
        pull_request.refresh_from_db()
        folder, was_pending = task.project.folder, pull_request.auto_merge
        try:
            # The row may be behind: someone can have set it to merge on the site since the poll.
            status = github.merge_status(folder, pull_request.url)
            was_pending |= status.is_pending
            status = github.call_off_merge(folder, pull_request.url, status)
        except Refusal as refusal:
            if not was_pending:
                return  # being offline does not block a task that nobody is known to be merging
            message = f"Pull request {pull_request} is set to merge, and that was not called off."
            raise Refusal(refusal.code, f"{message} {refusal.message}") from refusal
        if not was_pending:
            return
        if is_too_late := status.state == PullRequestState.MERGED:
            with suppress(Refusal):  # it shows as the pull request's note
                pull_request_poll.refresh(pull_request)
        with db.write(durable=True):
            pull_request.update(auto_merge=False)
            if not is_too_late:
                pull_request_poll.report_auto_merge_ended(pull_request)
    if is_too_late:
        message = f"GitHub merged pull request {pull_request} before that could be called off."
        raise Refusal("already_merged", message)


def open_one(task: Task) -> PullRequest | None:
    return task.pull_requests.filter(state=PullRequestState.OPEN).last()


def require_open(task: Task) -> PullRequest:
    if pull_request := open_one(task):
        return pull_request
    raise Refusal("no_pull_request", "This task has no open pull request.")


def _require_squash_absorbed(task: Task, head: str) -> None:
    if bases.read_base(task.checkout).lacks_squash(head):
        raise Refusal(
            "sync_first", "Sync first, or GitHub would show the work that has landed as new."
        )


def _repository_option(task: Task, upstream: Upstream) -> list[str]:
    """Among several remotes, gh would not choose the one that the branch is pushed to."""
    folder = task.project.folder
    if len(remote.names(folder)) == 1:
        return []
    return [
        f"--repo={without_credentials(git.run(folder, 'remote', 'get-url', upstream.remote).text)}"
    ]


def _name_there(upstream: Upstream) -> str:
    return upstream.ref_there.removeprefix("refs/heads/")


def _push(task: Task, upstream: Upstream, head: str) -> None:
    if task.checkout.branch == _name_there(upstream):
        raise Refusal("push_refused", "Orchestrator never pushes to a base branch.")
    snapshots.keep_commit(task.checkout, f"pushed/{head}", head)
    ref = repository.branch_ref(task.checkout.branch)
    hooks = committing.hooks_of(task.checkout).config
    try:
        remote.push(task.checkout.folder, upstream.remote, head, ref, hooks)
    except git.GitError as error:
        if "[rejected]" in error.detail:
            raise Refusal(
                "push_refused",
                f"{task.checkout.branch} on {upstream.remote} has commits that this task lacks, "
                "and Orchestrator "
                f"never force-pushes. Ask the agent to pull {task.checkout.branch} from there.",
            ) from error
        raise Refusal("push_failed", without_credentials(error.message), retryable=True) from error


def _open(task: Task, which: list[str], upstream: Upstream, head: str, message: str) -> str:
    """A name proves nothing, but one at this very commit is ours, from an attempt cut short."""
    folder = task.project.folder
    for found in github.open_for(folder, which, task.checkout.branch):
        if found["headRefOid"] == head:
            return found["url"]
    title, _, body = (message or f"{task.title}\n{task.description}").partition("\n")
    options = (
        f"--head={task.checkout.branch}",
        f"--base={_name_there(upstream)}",
        f"--title={Truncator(title).chars(_MOST_TITLE)}",
        "--body-file=-",
    )
    body = Truncator(body.strip()).chars(_MOST_BODY)
    return github.run(folder, "pr", "create", *which, *options, stdin=body).split()[-1]


def merge(request: LandingRequest, work: Work) -> None:
    """Have GitHub merge the very commit that was pushed."""
    task = work.stack.top
    pull_request = require_open(task)
    if (request.tree, request.base_branch) != (pull_request.tree, pull_request.base_branch):
        raise Refusal("not_pushed", "The diff is not what the pull request holds. Update it first.")
    review_guard.require_accepted_head(task, pull_request.head, None, request.submission)
    _require_own_base(pull_request)
    options = [
        "--squash" if task.project.squashes else "--merge",
        f"--match-head-commit={pull_request.head}",
        *["--auto"] * request.auto_merge,
    ]
    failure = None
    try:
        github.run(task.project.folder, "pr", "merge", pull_request.url, *options)
    except Refusal as refusal:
        failure = refusal
    else:
        # Without --auto too, since a merge queue may have taken it.
        pull_request.update(auto_merge=True, seen_head="")
    # The merge may have gone through though the answer was lost.
    with suppress(Refusal) if failure else nullcontext():
        pull_request_poll.refresh(pull_request)
    if failure and pull_request.state != PullRequestState.MERGED:
        raise failure


def _require_own_base(pull_request: PullRequest) -> None:
    seen = github.view(pull_request.task.project.folder, pull_request.url)
    if not pull_request_poll.aims_at_its_base(pull_request, seen):
        message = (
            f"On GitHub, it now aims at {seen.base_branch}, not at {pull_request.base_branch}. "
            "Change its base back there, or change this task's."
        )
        raise Refusal("base_changed", message)


def refresh(task: Task) -> None:
    pull_request_poll.refresh(require_open(task))


def fix_ci(task: Task) -> None:
    pull_request = require_open(task)
    pull_request_poll.refresh(pull_request)
    if not (failed := pull_request.failed_checks):
        raise Refusal("no_failed_check", f"No check of pull request {pull_request} has failed.")
    parts = [
        f"These checks of pull request {pull_request} failed: "
        f"{listing([each['name'] for each in failed])}. Find the cause and fix it."
    ]
    parts += [f"{each['name']}: {each['url']}" for each in failed if each["url"]]
    runs = dict.fromkeys(
        found.groups() for each in failed if (found := _RUN_LINK.match(each["url"]))
    )
    for address, run in list(runs)[:5]:
        try:
            log = github.run(
                task.project.folder, "run", "view", run, f"--repo={address}", "--log-failed"
            )
        except Refusal as refusal:
            log = refusal.message
        end = without_terminal_codes(log)[-LOG_CHARACTERS:]
        parts.append(f"The end of run {run}'s log:\n\n{fenced(end)}")
    send_message(task, "\n\n".join(parts))
