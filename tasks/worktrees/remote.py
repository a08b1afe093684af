"""The remote branch that a base branch follows."""

import time
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core import git, locks, repository
from orchestrator.core.errors import Refusal

FETCH_SECONDS = 8
# A remote that kept one task waiting does not get to keep each of the next ones waiting too.
_REST_SECONDS = 60
_resting_until: dict[tuple[Path, str], float] = {}


@dataclass(frozen=True)
class Upstream:
    remote: str
    ref_there: str
    ref_here: str

    @property
    def name(self) -> str:
        return self.ref_here.removeprefix("refs/remotes/")


def upstream_of(folder: Path, branch: str) -> Upstream | None:
    """The configured one, or else the branch of that name on origin."""
    ref = repository.branch_ref(branch)
    layout = "--format=%(refname)%00%(upstream:remotename)%00%(upstream:remoteref)%00%(upstream)"
    for line in git.run(folder, "for-each-ref", layout, ref).text.splitlines():
        name, remote, there, here = line.split("\0")
        if name == ref and here.startswith("refs/remotes/"):
            return Upstream(remote, there, here)
    if "origin" in names(folder):
        return Upstream("origin", ref, f"refs/remotes/origin/{branch}")
    return None


def names(folder: Path) -> list[str]:
    return git.run(folder, "remote").text.splitlines()


def fetch(folder: Path, branch: str, seconds: float | None = None) -> str:
    """Update the branch's remote-tracking ref. Returns why it could not, or nothing."""
    if (upstream := upstream_of(folder, branch)) is None:
        return ""
    key, limit = (folder, upstream.remote), seconds or FETCH_SECONDS
    options = (
        "--quiet",
        "--no-tags",
        "--no-write-fetch-head",
        "--no-recurse-submodules",
        "--no-auto-gc",
    )
    spec = f"+{upstream.ref_there}:{upstream.ref_here}"
    try:
        with locks.hold(f"fetch:{folder}", wait=limit + 3, busy="another fetch is still running."):
            if not seconds and time.monotonic() < _resting_until.get(key, 0):
                return f"{upstream.remote} did not answer a moment ago."
            git.run(folder, "fetch", *options, "--", upstream.remote, spec, timeout=limit)
    except Refusal as refusal:
        if "did not finish" in refusal.message:
            _resting_until[key] = time.monotonic() + _REST_SECONDS
        # A base that exists only here is no fault.
        return "" if "couldn't find remote ref" in refusal.message else refusal.message
    return ""
