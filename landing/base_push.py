"""Pushes a base branch, which happens only when the person presses Push."""

from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, Max
from django.utils import timezone

from landing.models import Landing, LandingState
from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from projects import inspection
from projects.models import Project, without_credentials
from worktrees import remote

_RECENT = timedelta(days=1)


@dataclass(frozen=True)
class Unpushed:
    branch: str
    commit: str
    upstream: str
    ahead: int
    behind: int


def _namesake(project: Project, branch: str) -> remote.Upstream | None:
    """A branch cut from origin/main follows that, yet pushing it must not move main."""
    upstream = remote.upstream_of(project, branch)
    return upstream if upstream and upstream.ref_there == repository.branch_ref(branch) else None


def unpushed(project: Project, branch: str) -> Unpushed | None:
    """How far the branch is ahead of its remote, as of the last fetch."""
    local, there = remote.tips(project, branch)
    if not (local and there and (upstream := _namesake(project, branch))):
        return None
    ahead = repository.count_commits(project.folder, local, "--not", there)
    behind = repository.count_commits(project.folder, there, "--not", local)
    return Unpushed(branch, local, upstream.name, ahead, behind) if ahead else None


def latest_landings() -> list[Landing]:
    """The last local landing on each base that has had one today."""
    recent = Landing.objects.filter(
        state=LandingState.LANDED,
        pull_request=None,
        created_at__gt=timezone.now() - _RECENT,
        task__project__trashed_at=None,
    )
    last = recent.order_by().values("task__project", "base_branch").annotate(last=Max("pk"))
    found = Landing.objects.filter(pk__in=last.values("last"))
    return list(found.annotate(project_id=F("task__project")))


def push(project: Project, branch: str, commit: str) -> None:
    """Push the branch up to `commit`, which is where the person saw it. Never by force."""
    folder = project.folder
    local, upstream = remote.tips(project, branch)[0], _namesake(project, branch)
    if not (local and upstream):
        raise Refusal("no_remote", f"{branch} follows no remote branch of that name.")
    if not repository.is_ancestor(folder, commit, local):
        raise Refusal("base_moved", f"{branch} no longer has those commits, so none was pushed.")
    hooks = inspection.hooks(project).config
    try:
        remote.push(folder, upstream.remote, commit, upstream.ref_there, hooks)
    except git.GitError as error:
        cause = without_credentials(error.detail)
        raise Refusal("push_failed", f"{branch} was not pushed. {cause}") from error
