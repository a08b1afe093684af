"""Takes a task's files from one tree to another, for a sync, a rewind, a restack or a restore."""

import os
import tempfile
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from orchestrator.core import folders, git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from orchestrator.core.trees import Env
from worktrees import contents, prepared_files, snapshots, submodules
from worktrees.contents import Outcome
from worktrees.models import Checkout
from worktrees.staging import SnapshotPurpose


def require_room(checkout: Checkout, old: str, new: str) -> None:
    """Git overwrites ignored files without a word, and no checkpoint holds those."""
    if not (found := trees.overwritten(checkout.folder, old, new)):
        return
    going = contents.going_submodules(trees.differences(checkout.folder, old, new))
    clones = {path for path in going if submodules.holds_nothing_else(checkout.folder / path)}
    if found := sorted(set(found) - _overlapping(found, _not_the_tasks_edits(checkout) | clones)):
        message = (
            f"This would overwrite ignored or very large files in the worktree: {listing(found)}."
        )
        raise Refusal("files_in_the_way", f"{message} Move them first.")


def replace_files(checkout: Checkout, old: str, new: str, index: Env | None = None) -> None:
    """The index must hold `old`, or already `new`, as after a crash. HEAD stays where it is."""
    with moving(checkout, old, new, index):
        options = ("-m", "-u", "--no-recurse-submodules", old, new)
        git.run(checkout.folder, "read-tree", *options, env=index, timeout=git.SLOW_SECONDS)


def apply(checkout: Checkout, old: str, new: str) -> None:
    """Change just the files that differ between these trees, and not the index."""
    if changed := trees.differences(checkout.folder, old, new):
        with snapshots.snapshot_files(checkout, SnapshotPurpose.COMMIT) as now:
            entries = {path: each.new for path, each in changed.items()}
            replace_files(
                checkout,
                now.tree,
                trees.with_entries(checkout.folder, now.tree, entries),
                now.index,
            )


@contextmanager
def moving(checkout: Checkout, old: str, new: str, index: Env | None = None) -> Iterator[None]:
    """Around any git command that takes the worktree from `old` to `new`."""
    changed, outcome = trees.differences(checkout.folder, old, new), Outcome()
    try:
        with (
            contents.following(checkout.project, checkout.folder, changed, outcome, index),
            _set_aside(checkout.folder, _overlapping(_not_the_tasks_edits(checkout), changed)),
        ):
            yield
    finally:
        _record(checkout, outcome)


def catch_submodules_up(checkout: Checkout) -> None:
    """A merge or a rebase with plain git leaves them behind, which would read as a change."""
    row = prepared_files.preparation_of(checkout)
    lagging = prepared_files.lagging_submodules(checkout, row)
    # One that could not follow has been reported, and is not tried again at each action.
    behind = {
        path: each for path, each in lagging.items() if str(each.old) not in row.files.get(path, ())
    }
    contents.follow_submodules(checkout.project, checkout.folder, behind, outcome := Outcome())
    _record(checkout, outcome)


def _record(checkout: Checkout, outcome: Outcome) -> None:
    prepared_files.note_submodules(checkout)
    if outcome.lagging:
        prepared_files.record(checkout, outcome.lagging)
    for trouble in outcome.troubles:
        checkout.notify(trouble, for_agent=True)


def _not_the_tasks_edits(checkout: Checkout) -> set[str]:
    """The files that git takes for edited, though the task has not changed them."""
    with snapshots.snapshot_files(checkout, SnapshotPurpose.READ) as now:
        head = repository.resolve(checkout.folder, "HEAD") or ""
        left_out = prepared_files.left_out(checkout, checkout.folder, head, now.tree, now.index)
    return {*now.unaltered, *left_out}


def _overlapping(paths: Collection[str], others: Collection[str]) -> set[str]:
    """Those of `paths` that are among `others`, or above or below one of them."""
    above = {str(parent) for other in others for parent in Path(other).parents}
    return {
        path
        for path in paths
        if path in others
        or path in above
        or any(str(each) in others for each in Path(path).parents)
    }


@contextmanager
def _set_aside(folder: Path, paths: Collection[str]) -> Iterator[None]:
    """Git refuses to overwrite an edited file, but not a missing one. A failure puts them back."""
    files = [folder / path for path in paths if folders.is_file_or_link(folder / path)]
    if not files:
        yield
        return
    with tempfile.TemporaryDirectory(dir=folder.parent) as aside:
        places = {file: file.rename(Path(aside, str(number))) for number, file in enumerate(files)}
        try:
            yield
        except Exception:
            for file, place in places.items():
                if not os.path.lexists(file) and file.parent.is_dir():
                    place.rename(file)
            raise
