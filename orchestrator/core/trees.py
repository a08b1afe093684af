"""Git's trees and index, entry by entry, with exact paths."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core import folders, git, repository

SUBMODULE_MODE = "160000"
Env = Mapping[str, str]


@dataclass(frozen=True)
class TreeEntry:
    """What a tree or an index has at a path. Git writes "nothing" as a mode and an id of zeros."""

    mode: str
    object_id: str

    def __bool__(self) -> bool:
        return self.mode != "000000"

    def __str__(self) -> str:
        return f"{self.mode} {self.object_id}"

    @property
    def is_submodule(self) -> bool:
        return self.mode == SUBMODULE_MODE

    @property
    def is_blob(self) -> bool:
        return bool(self) and not self.is_submodule

    @property
    def removed(self) -> "TreeEntry":
        return TreeEntry("000000", "0" * len(self.object_id))


@dataclass(frozen=True)
class Difference:
    old: TreeEntry
    new: TreeEntry


@dataclass(frozen=True)
class Staged:
    path: str
    entry: TreeEntry
    stage: int  # in a conflict: 1 for the merge base, 2 for our side and 3 for theirs
    is_sparse: bool
    is_assumed_unchanged: bool


def differences(folder: Path, old: str, new: str, env: Env | None = None) -> dict[str, Difference]:
    if old == new:
        return {}
    options = ("-r", "-z", "--no-renames", "--ignore-submodules=none")
    fields = git.run(folder, "diff-tree", *options, old, new, env=env).paths
    found = {}
    for record, path in zip(fields[::2], fields[1::2], strict=True):
        old_mode, new_mode, old_id, new_id, _ = record[1:].split()
        found[path] = Difference(TreeEntry(old_mode, old_id), TreeEntry(new_mode, new_id))
    return found


def overwritten(folder: Path, old: str, new: str) -> list[str]:
    """The paths where going from `old` to `new` would put a file over one that `old` lacks."""
    changed = differences(folder, old, new)
    going = {path for path, change in changed.items() if not change.new}
    folded = {path.casefold() for path in going}

    def stays(path: str) -> bool:
        # On a case-insensitive disk, a file renamed only in case seems to exist at its new name.
        return path not in going and (
            path.casefold() not in folded or folders.has_exactly(folder, path)
        )

    return [
        path
        for path, change in changed.items()
        if change.new.is_blob and not change.old and any(map(stays, folders.files_at(folder, path)))
    ]


def staged(folder: Path, *filters: str, env: Env | None = None) -> list[Staged]:
    """The entries of the index. `filters` are further arguments for `git ls-files`."""
    found = []
    for record in git.run(folder, "ls-files", "-z", "-v", "--stage", *filters, env=env).paths:
        about, _, path = record.partition("\t")
        tag, mode, object_id, stage = about.split()
        found.append(
            Staged(path, TreeEntry(mode, object_id), int(stage), tag in "Ss", tag.islower())
        )
    return found


def stage(folder: Path, entries: Mapping[str, TreeEntry], env: Env | None = None) -> None:
    """Set these entries of the index, and touch no file."""
    if entries:
        asked = git.nul_separated(f"{entry}\t{path}" for path, entry in entries.items())
        git.run(folder, "update-index", "-z", "--index-info", stdin=asked, env=env)


def write(folder: Path, env: Env | None = None) -> str:
    return git.run(folder, "write-tree", env=env).text


@contextmanager
def scratch_index() -> Iterator[dict[str, str]]:
    """The environment that has git use a new, empty index."""
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as scratch:
        yield {"GIT_INDEX_FILE": f"{scratch}/index"}


def with_entries(folder: Path, tree: str, entries: Mapping[str, TreeEntry]) -> str:
    """A tree like `tree`, but for these entries."""
    if not entries:
        return tree
    with scratch_index() as index:
        git.run(folder, "read-tree", "--no-sparse-checkout", tree, env=index)
        stage(folder, entries, index)
        return write(folder, index)


def matching(folder: Path, entries: Mapping[str, TreeEntry]) -> set[str]:
    """The paths whose files hold just these entries, as git would compare them."""
    if not entries:
        return set()
    with scratch_index() as index:
        stage(folder, entries, index)
        refresh(folder, index)
        differing = git.run(folder, "diff-files", "--name-only", "-z", env=index).paths
    return entries.keys() - set(differing)


def hidden_edits(folder: Path) -> set[str]:
    """Edited files that git's status misses, being marked skip-worktree or assume-unchanged."""
    hidden = {
        each.path: each.entry
        for each in staged(folder)
        if (each.is_assumed_unchanged or each.is_sparse) and (folder / each.path).is_file()
    }
    return hidden.keys() - matching(folder, hidden)


def refresh(folder: Path, env: Env | None = None) -> None:
    """Have the index note which files are unchanged."""
    options = ("-q", "--refresh")
    git.run(
        folder, "update-index", *options, env=env, timeout=git.SLOW_SECONDS, accept=git.ANY_STATUS
    )


def write_files(folder: Path, entries: Mapping[str, TreeEntry]) -> None:
    """Write these entries to disk, each by a move, so that a failure leaves none half written."""
    if not entries:
        return
    drafts = repository.git_dir(folder) / "orchestrator-drafts"
    try:
        with scratch_index() as index:
            stage(folder, entries, index)
            options = ("--all", "--force", f"--prefix={drafts}/")
            git.run(folder, "checkout-index", *options, env=index, timeout=git.SLOW_SECONDS)
        for path in entries:
            if folders.files_at(folder, path) in ([], [path]):
                folders.remove(folder / path)  # a link or an empty folder
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
                shutil.move(drafts / path, folder / path)
    finally:
        folders.remove(drafts)


def literal(path: str) -> str:
    """The pathspec that names just this path."""
    return f":(literal){path}"
