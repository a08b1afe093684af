"""Lands a task by pull request: push, open or update, and merge the very commit that was pushed."""

import re
from contextlib import nullcontext, suppress

from django.utils.text import Truncator

from orchestrator.core import db, git, lfs
from orchestrator.core.errors import Refusal
from orchestrator.core.text import fenced, listing, without_terminal_codes
from projects import inspection
from projects.models import without_credentials
from tasks import guards, transcript
from tasks.guards import Step
from tasks.landing import checks, committing, github, pull_request_poll
from tasks.models import PullRequest, PullRequestState, Role, Task
from tasks.turns.actions import send_message
from tasks.worktrees import access, bases, remote, snapshots
from tasks.worktrees.bases import Base
from tasks.worktrees.remote import Upstream

LOG_CHARACTERS = 20_000
_RUN_LINK = re.compile(r"(https://.+)/actions/runs/(\d+)")

_MOST_TITLE, _MOST_BODY = 256, 60_000  # GitHub refuses longer ones


def publish(task: Task, *, tree: str = "", base: str = "", message: str = "") -> None:
    """Push what the diff showed, and open a pull request for it unless one is open."""
    folder = task.project.folder
    if not task.project.lands_by_pull_request:
        raise Refusal(
            "lands_by_merge", "This project lands by merge. Change that in its settings first."
        )
    if known := open_one(task):
        pull_request_poll.refresh(known)  # it may have been merged since
    with access.between_turns(task):
        if not task.branch:
            raise checks.nothing_to_land()
        guards.check(task, Step.PUBLISH)
        checks.ensure_worktree(task)
        if not (upstream := remote.upstream_of(folder, task.base_branch)):
            raise Refusal("no_remote", "This repository has no remote to open a pull request on.")
        which = _repository_option(task, upstream)
        github.open_for(folder, which, task.branch)  # nothing is pushed unless gh works
        work = checks.work_to_land(task, _base_on_the_remote(task, upstream), tree, base)
        head = committing.commit_exactly(task, work.tree, message)
        _require_squash_absorbed(task, head)
        pull_request = open_one(task)
        if pull_request and pull_request.head != head:
            # It was agreed to for the old commit, and GitHub would keep it for the new one.
            call_off_auto_merge(task)
            pull_request.auto_merge = False
        _push(task, upstream, head)
        if pull_request is None:
            url = _open(task, which, upstream, head, message)
            pull_request = PullRequest(task=task, url=url, base_branch=task.base_branch)
        elif github.view(folder, pull_request.url).base_branch != _name_there(upstream):
            github.run(folder, "pr", "edit", pull_request.url, f"--base={_name_there(upstream)}")
        pull_request.base_branch, pull_request.head, pull_request.tree = (
            task.base_branch,
            head,
            work.tree,
        )
        pull_request.additions, pull_request.deletions = work.additions, work.deletions
        pull_request.checks, pull_request.note, pull_request.failing_since = [], "", None
        with db.write(durable=True):
            pull_request.save()
            transcript.add(task, Role.NOTICE, f"Pushed {head[:8]} to pull request {pull_request}.")


def _base_on_the_remote(task: Task, upstream: Upstream) -> Base:
    """Otherwise the push would carry the base's own commits, which the diff does not show."""
    if not (base := bases.of(task)).upstream:
        remote.fetch(task.project.folder, task.base_branch)
        base = bases.of(task)
    if not base.upstream:
        message = f"{upstream.remote} has no {task.base_branch}. Push that branch yourself first."
        raise Refusal("base_not_pushed", message)
    return base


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
            PullRequest.objects.filter(pk=pull_request.pk).update(auto_merge=False)
            access.announce(task)
            if not is_too_late:
                pull_request_poll.report_auto_merge_ended(pull_request)
    if is_too_late:
        message = f"GitHub merged pull request {pull_request} before that could be called off."
        raise Refusal("already_merged", message)


def open_one(task: Task) -> PullRequest | None:
    return task.pull_requests.filter(state=PullRequestState.OPEN).last()


def _require_open(task: Task) -> PullRequest:
    if pull_request := open_one(task):
        return pull_request
    raise Refusal("no_pull_request", "This task has no open pull request.")


def _require_squash_absorbed(task: Task, head: str) -> None:
    if bases.of(task).lacks_squash(head):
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
    if task.branch == _name_there(upstream):
        raise Refusal("push_refused", "Orchestrator never pushes to a base branch.")
    snapshots.keep(task, f"pushed/{head}", head)
    arguments = (
        "--quiet",
        "--no-follow-tags",
        "--",
        upstream.remote,
        f"{head}:refs/heads/{task.branch}",
    )
    hooks = inspection.hooks(task.project).config
    try:
        lfs.push(task.folder, upstream.remote, head, hooks)
        git.run(task.folder, "push", *arguments, config=hooks, timeout=git.SLOW_SECONDS)
    except git.GitError as error:
        if "[rejected]" in error.detail:
            raise Refusal(
                "push_refused",
                f"{task.branch} on {upstream.remote} has commits that this task lacks, "
                "and Orchestrator "
                f"never force-pushes. Ask the agent to pull {task.branch} from there.",
            ) from error
        raise Refusal("push_failed", without_credentials(error.message), retryable=True) from error


def _open(task: Task, which: list[str], upstream: Upstream, head: str, message: str) -> str:
    """A name proves nothing, but one at this very commit is ours, from an attempt cut short."""
    folder = task.project.folder
    for found in github.open_for(folder, which, task.branch):
        if found["headRefOid"] == head:
            return found["url"]
    title, _, body = (message or f"{task.title}\n{task.description}").partition("\n")
    options = (
        f"--head={task.branch}",
        f"--base={_name_there(upstream)}",
        f"--title={Truncator(title).chars(_MOST_TITLE)}",
        "--body-file=-",
    )
    body = Truncator(body.strip()).chars(_MOST_BODY)
    return github.run(folder, "pr", "create", *which, *options, stdin=body).split()[-1]


def merge(
    task: Task, *, tree: str = "", base: str = "", head: str = "", auto: bool = False
) -> None:
    """`auto` leaves it to GitHub, once its checks and reviews allow."""
    with access.between_turns(task):
        pull_request = _require_open(task)
        checks.ensure_worktree(task)
        guards.check(task, Step.LAND)
        work = checks.work_to_land(task, bases.of(task), tree, base)
        pushed = (pull_request.tree, pull_request.base_branch, pull_request.head)
        if (work.tree, task.base_branch, head or pull_request.head) != pushed:
            raise Refusal(
                "not_pushed", "The diff is not what the pull request holds. Update it first."
            )
        checks.require_allowed(task, pull_request.head, None)
        _require_own_base(pull_request)
        options = [
            "--squash" if task.project.squashes else "--merge",
            f"--match-head-commit={pull_request.head}",
        ]
        failure = None
        try:
            github.run(
                task.project.folder, "pr", "merge", pull_request.url, *options, *["--auto"] * auto
            )
        except Refusal as refusal:
            failure = refusal
        else:
            with db.write(durable=True):  # so it is, too, where a merge queue has taken it
                PullRequest.objects.filter(pk=pull_request.pk).update(auto_merge=True, seen_head="")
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
    pull_request_poll.refresh(_require_open(task))


def fix_ci(task: Task) -> None:
    pull_request = _require_open(task)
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
    for repository, run in list(runs)[:5]:
        try:
            log = github.run(
                task.project.folder, "run", "view", run, f"--repo={repository}", "--log-failed"
            )
        except Refusal as refusal:
            log = refusal.message
        parts.append(
            f"The end of run {run}'s "
            f"log:\n\n{fenced(without_terminal_codes(log)[-LOG_CHARACTERS:])}"
        )
    send_message(task, "\n\n".join(parts))
