"""Takes back what a fast-forward that was cut short wrote into the person's checkout.

Git writes a merge's files one by one, and leaves them if the disk fills, a filter fails or it is
killed. A file is taken back only if it was clean before, and now holds the merge's content or the
start of it. Each step can be done again, so a clean-up that fails is simply retried.
"""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import psutil

from landing.models import Landing
from orchestrator.core import folders, git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.trees import Difference, TreeEntry

_DISK_BLOCK = 512
_CLOCK_SLACK_SECONDS = 0.02  # a file's time comes from a coarser clock than ours


def own_paths(checkout: Path, old: str, new: str) -> list[str]:
    """Of the paths that the merge changes, those where the person has something of their own."""
    listing = ("--name-only", "--no-renames", "-z")
    edited = {
        *git.run(checkout, "diff", *listing).paths,
        *git.run(checkout, "diff", "--cached", *listing).paths,
    }
    changed = trees.differences(checkout, old, new)
    edited.update(trees.hidden_edits(checkout))
    return [
        path
        for path, change in changed.items()
        if path in edited or (not change.old and folders.is_file_or_link(checkout / path))
    ]


def take_back(landing: Landing) -> None:
    """Returns only once the checkout holds nothing of the landing's."""
    checkout = Path(landing.persons_checkout)
    changed = trees.differences(checkout, landing.base_before, landing.commit)
    # What the person has committed or staged since is theirs, like what they had edited before.
    theirs = {*landing.own_paths, *trees.differences(checkout, landing.base_before, "HEAD")}
    index = {each.path: each for each in trees.staged(checkout) if each.path in changed}
    staged = {
        path: index[path].entry if path in index else (change.old or change.new).removed
        for path, change in changed.items()
    }
    ours = {
        path: change
        for path, change in changed.items()
        if path not in theirs and staged[path] in (change.old, change.new)
    }
    sparse = {path for path, each in index.items() if each.is_sparse}
    written = _written(checkout, ours)
    gone = [
        path
        for path, change in ours.items()
        if change.old.is_blob
        and path not in sparse
        and not folders.is_file_or_link(checkout / path)
    ]
    in_index = {path: change.old for path, change in ours.items() if staged[path] == change.new}
    if not written and not gone and not in_index:
        return
    _require_unlocked(landing, [*written, *gone])
    for path in written:  # first, since that frees the space which the old files need
        (checkout / path).unlink()
        with suppress(OSError):
            os.removedirs((checkout / path).parent)
    old_files = {path: ours[path].old for path in [*written, *gone] if ours[path].old.is_blob}
    trees.write_files(checkout, old_files)
    trees.stage(checkout, in_index)
    if still_sparse := [path for path in in_index if path in sparse and in_index[path]]:
        asked = git.nul_separated(still_sparse)
        git.run(checkout, "update-index", "--skip-worktree", "-z", "--stdin", stdin=asked)
    trees.refresh(checkout)


def _written(checkout: Path, changes: Mapping[str, Difference]) -> list[str]:
    present = {
        path: change
        for path, change in changes.items()
        if change.new.is_blob and folders.is_file_or_link(checkout / path)
    }
    untouched = trees.matching(
        checkout, {path: each.old for path, each in present.items() if each.old}
    )
    rest = {path: change for path, change in present.items() if path not in untouched}
    whole = trees.matching(checkout, {path: change.new for path, change in rest.items()})
    return [
        path
        for path, change in rest.items()
        if path in whole or _is_half_written(checkout, path, change)
    ]


def _is_half_written(checkout: Path, path: str, change: Difference) -> bool:
    file = checkout / path
    if file.is_symlink():
        return False
    if not (content := file.read_bytes()):
        return True

    def begins(entry: TreeEntry) -> bool:
        asked = ("--filters", f"--path={path}", entry.object_id)
        return git.run(checkout, "cat-file", *asked, most_bytes=len(content)).data == content

    if not begins(change.new):
        return False
    # The person may have deleted a file's last lines. A full disk stops at a block, not at a line.
    ends_at_a_line = content.endswith(b"\n") and len(content) % _DISK_BLOCK
    return not (ends_at_a_line and change.old.is_blob and begins(change.old))


def _require_unlocked(landing: Landing, touched: list[str]) -> None:
    """The lock of the merge's own git, if that was killed, is removed. Any other is waited for."""
    checkout = Path(landing.persons_checkout)
    if not (lock := repository.git_dir(checkout) / "index.lock").exists():
        return
    # The merge took its lock after the landing began, and before it touched a file.
    places = (checkout / path for path in touched)
    nearest = (next(filter(os.path.lexists, (each, *each.parents))) for each in places)
    last_touch = max((each.lstat().st_mtime for each in nearest), default=0)
    began, found = landing.created_at.timestamp() - _CLOCK_SLACK_SECONDS, lock.stat()
    if found.st_size or not began <= found.st_mtime <= last_touch or _is_open(lock):
        raise Refusal("base_busy", f"Git holds {lock}. If no git command is running, delete it.")
    lock.unlink()


def _is_open(file: Path) -> bool:
    for process in psutil.process_iter(["name"]):
        with suppress(psutil.Error):
            if (process.info["name"] or "").startswith("git") and any(
                each.path == str(file) for each in process.open_files()
            ):
                return True
    return False
