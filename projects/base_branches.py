"""Resolves the name that the person gave for a base branch to a local branch."""

from contextlib import suppress
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import BadInput

_FETCH_SECONDS = 20


def local_branch(folder: Path, name: str) -> str:
    """The local branch for `name`. If only a remote has it, create it, as `git switch` does."""
    local = repository.branches(folder)
    if name in local or name == repository.current_branch(folder):
        return name
    remotes = git.run(folder, "remote").text.splitlines()
    remote, _, rest = name.partition("/")
    if remote not in remotes or not rest:
        remote, rest = repository.remote_branches(folder).get(name, "origin"), name
    if rest in local:
        return rest
    ref = f"refs/remotes/{remote}/{rest}"
    is_valid = not git.run(folder, "check-ref-format", ref, accept=(0, 1)).status
    if is_valid and remote in remotes and not repository.resolve(folder, ref):
        with suppress(git.GitError):
            options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules")
            spec = f"{repository.branch_ref(rest)}:{ref}"
            git.run(folder, "fetch", *options, "--", remote, spec, timeout=_FETCH_SECONDS)
    if not is_valid or not repository.resolve(folder, ref):
        raise BadInput(
            "no_such_branch", f"Neither {folder} nor its remote has a branch called “{name}”."
        )
    # Origin's branch of the same name needs no tracking, which fails in a single-branch clone.
    git.run(folder, "branch", "--no-track" if remote == "origin" else "--track", "--", rest, ref)
    return rest
