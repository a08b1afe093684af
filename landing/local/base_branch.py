"""Moves a base branch forward, without harm to any checkout of the person's."""

from pathlib import Path

from orchestrator.core import git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing


def require_idle(folder: Path, branch: str) -> None:
    """Refuse while the person is in the middle of something on this branch."""
    busy = repository.detached_operation_on(folder, branch)
    for path in _checkouts_of(folder, branch):
        if operation := repository.unfinished_operation(path):
            busy = operation, path
    if busy:
        raise Refusal(
            "base_busy",
            f"A {busy[0]} is in progress on {branch} in {busy[1]}. Finish or abort it there, "
            "then merge again.",
            retryable=True,
        )


def require_unlocked(folder: Path, branch: str) -> None:
    """As `require_idle`, and also while a git command of the person's has the checkout."""
    require_idle(folder, branch)
    for path in _checkouts_of(folder, branch):
        if (lock := repository.git_dir(path) / "index.lock").exists():
            raise Refusal("base_busy", f"Git holds {lock}. Try again.", retryable=True)


def checkout_of(folder: Path, branch: str) -> Path | None:
    checkouts = _checkouts_of(folder, branch)
    if len(checkouts) > 1:
        places = listing([str(path) for path in checkouts])
        raise Refusal("base_busy", f"{branch} is checked out more than once, in {places}.")
    return checkouts[0] if checkouts else None


def advance(folder: Path, branch: str, checkout: Path | None, old: str, new: str) -> None:
    """Move `branch` from `old` to its descendant `new`, and with it the files of its checkout."""
    require_idle(folder, branch)
    if checkout != checkout_of(folder, branch):
        raise Refusal(
            "base_moved", "You switched branch during the merge. Merge again.", retryable=True
        )
    ref = repository.branch_ref(branch)
    try:
        if checkout:
            _fast_forward(checkout, branch, old, new)
        else:
            git.run(folder, "update-ref", "-m", "orchestrator: merge", ref, new, old)
    except git.GitError as error:
        if repository.branch_tip(folder, branch) != old:
            message = f"{branch} moved during the merge. Merge again."
            raise Refusal("base_moved", message, retryable=True) from error
        message = f"{branch} could not be moved, and nothing was merged.\n{error.detail}"
        raise Refusal("merge_failed", message, retryable=True) from error


def _checkouts_of(folder: Path, branch: str) -> list[Path]:
    found = repository.checkouts(folder)
    return [each.path for each in found if each.branch == branch and each.path.is_dir()]


def _fast_forward(checkout: Path, branch: str, old: str, new: str) -> None:
    # Git's own --no-overwrite-ignore lets a file or a link replace a folder of ignored files.
    if in_the_way := trees.overwritten(checkout, old, new):
        raise _in_the_way(checkout, in_the_way)
    # A merge changes files first and the ref last, so learn beforehand if the ref is locked.
    git.run(checkout, "update-ref", "--stdin", stdin=f"verify HEAD {old}\n")
    try:
        git.run(
            checkout,
            "merge",
            *("--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures"),
            *("--quiet", new),
            config={f"branch.{branch}.mergeOptions": ""},
            env={"GIT_REFLOG_ACTION": "orchestrator: merge"},
            timeout=git.SLOW_SECONDS,
        )
    except git.GitError as error:
        if paths := [line[1:] for line in error.detail.splitlines() if line.startswith("\t")]:
            raise _in_the_way(checkout, paths) from error
        raise


def _in_the_way(checkout: Path, paths: list[str]) -> Refusal:
    return Refusal(
        "checkout_in_the_way",
        f"Merging would overwrite your own files in {checkout}: {listing(paths)}. "
        "Commit or move them, then merge again.",
        retryable=True,
    )
