"""The remote branch that a base branch follows."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core import git, lfs, locks, repository
from orchestrator.core.errors import Refusal
from projects.forges import registry
from projects.forges import remotes as forge_remotes
from projects.forges.contract import Forge
from projects.models import Project, without_credentials

FETCH_SECONDS = 8
_FETCH = (
    *("fetch", "--quiet", "--no-tags", "--no-write-fetch-head"),
    *("--no-recurse-submodules", "--no-auto-gc", "--"),
)
_ON_ORIGIN = "refs/remotes/origin/"
# After a remote times out, skip it for this long, so that each new worktree does not wait again.
_BACKOFF_SECONDS = 60
_backoff_until: dict[tuple[Path, str], float] = {}


@dataclass(frozen=True)
class Upstream:
    remote: str
    ref_there: str
    ref_here: str

    @property
    def name(self) -> str:
        return self.ref_here.removeprefix("refs/remotes/")

    @property
    def branch_there(self) -> str:
        return self.ref_there.removeprefix("refs/heads/")


def upstream_of(project: Project, branch: str) -> Upstream | None:
    """The remote branch that work on `branch` starts from, and that its pull requests aim at."""
    return _chosen_for_pull_requests(project, branch) or tracked_by(project.folder, branch)


def tracked_by(folder: Path, branch: str) -> Upstream | None:
    """The branch's configured upstream, or else the branch of that name on origin."""
    return _look_up(folder, branch)[1] or _on_origin(folder, branch)


def _chosen_for_pull_requests(project: Project, branch: str) -> Upstream | None:
    """In a fork, the branch may follow the fork while pull requests go to another remote."""
    if not (name := project.lands_by_pull_request and forge_remotes.default_remote(project.folder)):
        return None
    tracked = tracked_by(project.folder, branch)
    there = tracked.branch_there if tracked else branch
    return Upstream(name, repository.branch_ref(there), f"refs/remotes/{name}/{there}")


def tips(project: Project, branch: str) -> tuple[str | None, str | None]:
    """Where the branch and its upstream stand."""
    folder = project.folder
    found, upstream = _look_up(folder, branch)
    if not upstream and _ON_ORIGIN + branch in found:
        upstream = _on_origin(folder, branch)
    upstream = _chosen_for_pull_requests(project, branch) or upstream
    followed = upstream and (
        found.get(upstream.ref_here) or repository.resolve(folder, upstream.ref_here)
    )
    return found.get(repository.branch_ref(branch)), followed or None


def _look_up(folder: Path, branch: str) -> tuple[dict[str, str], Upstream | None]:
    """The tips of the branch and of origin/<branch>, by ref, and the configured upstream."""
    ref, found, configured = repository.branch_ref(branch), {}, None
    fields = ["refname", "objectname", "upstream:remotename", "upstream:remoteref", "upstream"]
    layout = "--format=" + "%00".join(f"%({field})" for field in fields)
    for line in git.run(folder, "for-each-ref", layout, ref, _ON_ORIGIN + branch).text.splitlines():
        name, commit, remote, there, here = line.split("\0")
        found[name] = commit
        if name == ref and here.startswith("refs/remotes/"):
            configured = Upstream(remote, there, here)
    return found, configured


def _on_origin(folder: Path, branch: str) -> Upstream | None:
    namesake = Upstream("origin", repository.branch_ref(branch), _ON_ORIGIN + branch)
    return namesake if "origin" in names(folder) else None


def names(folder: Path) -> list[str]:
    return git.run(folder, "remote").text.splitlines()


def push(folder: Path, remote: str, commit: str, ref: str, hooks: Mapping[str, str]) -> None:
    """Push a commit, with its large files, to that ref of the remote. Never by force."""
    lfs.push(folder, remote, commit, hooks)
    arguments = ("--quiet", "--no-follow-tags", "--", remote, f"{commit}:{ref}")
    git.run(folder, "push", *arguments, config=hooks, timeout=git.SLOW_SECONDS)


def fetch(project: Project, branch: str, seconds: float | None = None) -> str:
    """Update the branch's remote-tracking ref. Returns why it could not, or nothing."""
    folder = project.folder
    if (upstream := upstream_of(project, branch)) is None:
        return ""
    key, limit = (folder, upstream.remote), seconds or FETCH_SECONDS
    spec = f"+{upstream.ref_there}:{upstream.ref_here}"
    try:
        with locks.hold(f"fetch:{folder}", wait=limit + 3, busy="another fetch is still running."):
            if not seconds and time.monotonic() < _backoff_until.get(key, 0):
                return f"{upstream.remote} did not answer a moment ago."
            git.run(folder, *_FETCH, upstream.remote, spec, timeout=limit)
    except Refusal as refusal:
        if "did not finish" in refusal.message:
            _backoff_until[key] = time.monotonic() + _BACKOFF_SECONDS
        # It is not an error if the remote has no such branch.
        return "" if "couldn't find remote ref" in refusal.message else refusal.message
    return ""


def fetch_commit(folder: Path, remote: str, ref_there: str, ref_here: str) -> str:
    """Fetch one ref into one of our own, and return its commit."""
    spec = f"+{ref_there}:{ref_here}"
    try:
        git.run(folder, *_FETCH, remote, spec)
    except git.GitError as error:
        raise Refusal("fetch_failed", without_credentials(error.message), retryable=True) from error
    return git.run(folder, "rev-parse", "--verify", ref_here).text


def forge_of(project: Project, branch: str = "") -> Forge:
    """The repository that the pull requests for this base, or the project's own, are opened in."""
    if not (upstream := upstream_of(project, branch or project.base_branch)):
        raise Refusal("no_remote", "This repository has no remote, and so no forge.")
    return registry.of_remote(project.folder, upstream.remote)
