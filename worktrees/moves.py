"""Takes a worktree's files from one tree to another, for a sync, rewind, restack or restore."""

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


def require_no_overwrite(checkout: Checkout, old: str, new: str) -> None:
    """Refuse to overwrite ignored files. Git does so silently, and no checkpoint holds them."""
    if not (found := trees.overwritten(checkout.folder, old, new)):
        return
    going = contents.going_submodules(trees.differences(checkout.folder, old, new))
    clones = {path for path in going if submodules.is_clean(checkout.folder / path)}
    if found := sorted(
        set(found) - _overlapping(found, _edits_outside_the_work(checkout) | clones)
    ):
        message = (
            f"This would overwrite ignored or very large files in the worktree: {listing(found)}."
        )
        raise Refusal("files_in_the_way", f"{message} Move them first.")


def replace_files(checkout: Checkout, old: str, new: str, index: Env | None = None) -> None:
    """Move the files but not HEAD. The index must hold `old` or, as after a crash, `new`."""
    with moving(checkout, old, new, index):
        options = ("-m", "-u", "--no-recurse-submodules", old, new)
        git.run(checkout.folder, "read-tree", *options, env=index, timeout=git.SLOW_SECONDS)


def apply(checkout: Checkout, old: str, new: str) -> None:
    """Change just the files that differ between these trees, and not the index."""
    if changed := trees.differences(checkout.folder, old, new):
        with snapshots.snapshot_files(checkout, SnapshotPurpose.COMMIT) as now:
            entries = {path: each.new for path, each in changed.items()}
            wanted = trees.with_entries(checkout.folder, now.tree, entries)
            replace_files(checkout, now.tree, wanted, now.index)


@contextmanager
def moving(checkout: Checkout, old: str, new: str, index: Env | None = None) -> Iterator[None]:
    """Wrap this around any git command that takes the worktree from `old` to `new`."""
    changed, outcome = trees.differences(checkout.folder, old, new), Outcome()
    try:
        with (
            contents.applying_changes(checkout.project, checkout.folder, changed, outcome, index),
            _set_aside(checkout.folder, _overlapping(_edits_outside_the_work(checkout), changed)),
        ):
            yield
    finally:
        _record(checkout, outcome)


def catch_submodules_up(checkout: Checkout) -> None:
    """Update submodules that a plain git merge or rebase left behind and that show as changes."""
    row = prepared_files.preparation_of(checkout)
    lagging = prepared_files.lagging_submodules(checkout, row)
    # A submodule that failed to update was reported then, so do not retry it at each action.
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


def _edits_outside_the_work(checkout: Checkout) -> set[str]:
    """Files that git sees as edited but that are not part of the work, such as setup's output."""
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
    """Move these files away, as git will not overwrite edited ones. Restore them on failure."""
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
