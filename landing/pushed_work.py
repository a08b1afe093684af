"""Makes a task that goes on with a pull request, or with a branch of a remote."""

from contextlib import suppress
from typing import Any

from landing import pull_request_poll
from landing.models import PullRequest, PullRequestState
from orchestrator.core import db, locks, repository
from orchestrator.core.errors import BadInput, NotFound, Refusal
from orchestrator.core.text import first_line, storable
from projects import inspection
from projects.forges import remotes
from projects.models import Project
from tasks import forks
from tasks.models import BEGUN_STATUSES, TITLE_LENGTH, Task
from worktrees import changes, remote


def go_on(
    project: Project, pull_request: int | None = None, branch: str = "", **values: Any
) -> Task:
    if not project.lands_by_pull_request:
        raise Refusal(
            "lands_by_merge", "This project lands by merge. Change that in its settings first."
        )
    with locks.hold(f"go-on:{project.pk}", wait=30, busy="Another such task is being made."):
        if pull_request:
            return _with_pull_request(project, pull_request, values)
        name, _, rest = branch.partition("/")
        if name not in remote.names(project.folder) or not rest:
            name, rest = repository.remote_branches(project.folder).get(branch, "origin"), branch
        news = f"This task goes on with the branch {rest} of {name}, and has its commits."
        return _with_branch(
            project, name, rest, news, {"title": f"Go on with {rest}"[:TITLE_LENGTH], **values}
        )


def _with_branch(
    project: Project, name: str, branch: str, news: str, values: dict[str, Any]
) -> Task:
    inspection.require_branch_name(branch)
    if branch in (project.base_branch, values.get("base_branch")):
        raise BadInput("own_branch", f"{branch} is a base branch, which no task pushes to.")
    pushing = project.tasks.filter(checkout__push_remote=name, checkout__push_branch=branch)
    if known := pushing.filter(status__in=BEGUN_STATUSES).first():
        raise Refusal(
            "branch_taken", f"The task “{known}” already has that branch.", taskId=known.pk
        )
    return forks.from_pushed_branch(project, name, branch, news, **values)


def _with_pull_request(project: Project, number: int, values: dict[str, Any]) -> Task:
    forge = remote.forge_of(project)
    if not (
        found := next((each for each in forge.open_pull_requests() if each.number == number), None)
    ):
        raise NotFound("not_found", f"{forge.repository} has no open pull request #{number}.")
    followed = PullRequest.objects.filter(url=found.url, state=PullRequestState.OPEN)
    if known := followed.filter(task__trashed_at=None, task__status__in=BEGUN_STATUSES).first():
        raise Refusal(
            "branch_taken", f"The task “{known.task}” already has it.", taskId=known.task_id
        )
    upstream = remote.upstream_of(project, project.base_branch)
    is_own = upstream and found.repository.lower() == forge.repository.lower()
    name = (
        upstream.remote
        if upstream and is_own
        else remotes.remote_for(project.folder, found.repository)
    )
    if not name:
        raise Refusal(
            "no_remote", f"Its branch is in {found.repository}. Add a remote for that first."
        )
    title = first_line(storable(found.title), TITLE_LENGTH)
    news = f"This task goes on with pull request #{number}, {found.url}, and has its commits."
    task = _with_branch(
        project,
        name,
        found.branch,
        news,
        {"title": title, "base_branch": found.base_branch, **values},
    )
    checkout, work = task.checkout, changes.current(task.checkout)
    with db.write(durable=True):
        row = task.pull_requests.create(
            url=found.url,
            base_branch=checkout.base_branch,
            head=checkout.pushed_head,
            tree=work.tree if work else "",
            additions=work.additions if work else 0,
            deletions=work.deletions if work else 0,
        )
    with suppress(Refusal):  # the next poll brings its comments
        pull_request_poll.refresh(row)
    return task
