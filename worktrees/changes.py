"""What a checkout would land: all its committed, uncommitted and untracked work, as one tree."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

from orchestrator.core import git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.text import storable
from orchestrator.core.trees import SUBMODULE_MODE, Difference, Env, TreeEntry
from worktrees import bases, checkouts, prepared_files, snapshots, staging
from worktrees.bases import Base
from worktrees.models import Checkout, Checkpoint
from worktrees.staging import CHECKPOINT_FILE_BYTES, Snapshot, SnapshotPurpose

_STATUSES = {"A": "added", "D": "deleted", "R": "renamed"}


@dataclass(frozen=True)
class Side:
    """A file before or after the change."""

    path: str
    mode: str
    object_id: str  # empty where the file does not exist

    @property
    def blob(self) -> str:
        return "" if self.mode == SUBMODULE_MODE else self.object_id


@dataclass(frozen=True)
class FileChange:
    status: str
    old: Side
    new: Side
    additions: int
    deletions: int

    @property
    def path(self) -> str:
        return self.new.path


@dataclass(frozen=True)
class Changes:
    base: str  # what the diff starts from
    tree: str
    head: str
    files: list[FileChange]
    left_out: list[str] = field(default_factory=list)  # setup's output, which does not land
    stored_tree: str = ""  # if git lacks `tree`: the same without the changes to large files

    @property
    def readable_tree(self) -> str:
        return self.stored_tree or self.tree

    @property
    def additions(self) -> int:
        return sum(file.additions for file in self.files)

    @property
    def deletions(self) -> int:
        return sum(file.deletions for file in self.files)


def current(
    checkout: Checkout, base: Base | None = None, purpose: SnapshotPurpose = SnapshotPurpose.COMMIT
) -> Changes | None:
    """The checkout's diff, or None if it has no branch. Without a worktree, reads the branch.

    For `SnapshotPurpose.READ`, the tree's id is right, but the repository may not have that tree.
    """
    if not checkout.branch:
        return None
    base, folder = base or bases.read_base(checkout), checkout.project.folder
    if checkout.is_on_disk:
        if not (head := checkouts.verify(checkout).commit):
            raise Refusal(
                "worktree_broken", f"The branch {checkout.branch} is gone. The files are untouched."
            )
        return _in_worktree(checkout, head, base.start_of(head, checkout.folder), purpose)
    if not (head := checkout.tip()):
        return None
    start, whole = base.fork_point(head), repository.tree_of(folder, head) or ""
    left_out = prepared_files.left_out(checkout, folder, head, whole)
    tree = trees.with_entries(folder, whole, left_out)
    return Changes(start, tree, head, list(_between_ids(folder, start, tree)), _shown(left_out))


def tree_to_land(checkout: Checkout) -> str:
    """The id of the tree that would land. The repository may not hold that tree."""
    with snapshots.snapshot_files(checkout, SnapshotPurpose.READ) as now:
        return now.with_entries(_left_out(checkout, "HEAD", now))


def stage(checkout: Checkout) -> None:
    """Stage the tree that would land in the worktree's real index."""
    staged = staging.stage_everything(
        checkout.folder, SnapshotPurpose.COMMIT, checkout.copied_files, {}
    )
    if prepared_files.preparation_of(checkout).files:
        trees.stage(
            checkout.folder, _left_out(checkout, "HEAD", replace(staged, tree=staged.write()))
        )


def _left_out(checkout: Checkout, head: str, now: Snapshot) -> dict[str, TreeEntry]:
    if now.empty_repositories:
        raise snapshots.nested_repository(now.empty_repositories[0])
    return prepared_files.left_out(checkout, checkout.folder, head, now.tree, now.index)


def _shown(paths: Iterable[str]) -> list[str]:
    return sorted(map(storable, paths))


def _in_worktree(checkout: Checkout, head: str, start: str, purpose: SnapshotPurpose) -> Changes:
    folder = checkout.project.folder
    with snapshots.snapshot_files(checkout, purpose) as now:
        left_out = _left_out(checkout, head, now)
        tree = stored = now.with_entries(left_out)
        large = []
        if now.unstored:
            changed = trees.differences(checkout.folder, start, tree, now.index)
            unstored = {path: changed[path] for path in now.unstored.keys() & changed.keys()}
            large = _unstored(now, unstored, start, tree)
            trees.stage(
                checkout.folder, {path: each.old for path, each in unstored.items()}, now.index
            )
            stored = trees.write(checkout.folder, {"GIT_INDEX_FILE": now.index["GIT_INDEX_FILE"]})
    files = list(_between_ids(folder, start, stored))
    if large:
        files = sorted(files + large, key=lambda file: file.path)
    return Changes(start, tree, head, files, _shown(left_out), stored if stored != tree else "")


def _unstored(
    now: Snapshot, changed: dict[str, Difference], start: str, tree: str
) -> list[FileChange]:
    """The changes to files that were only hashed. Lines are counted from a temporary copy."""
    counted = {}
    if paths := [path for path in changed if now.unstored[path] <= CHECKPOINT_FILE_BYTES]:
        staging.store_in_scratch(now.folder, paths, now.index)
        with suppress(git.GitError):  # it has changed again since it was hashed
            within = list(map(trees.literal, paths))
            found = between(now.folder, start, tree, "--no-renames", within=within, env=now.index)
            counted = {file.path: (file.additions, file.deletions) for file in found}
    return [
        FileChange(
            "modified" if change.old else "added",
            _side(storable(path), change.old.mode, change.old.object_id),
            _side(storable(path), change.new.mode, change.new.object_id),
            *counted.get(path, (0, 0)),
        )
        for path, change in changed.items()
    ]


@lru_cache(maxsize=8)
def _between_ids(folder: Path, old: str, new: str) -> list[FileChange]:
    """Cached, because an open diff is read again at each event and has seldom changed."""
    return between(folder, old, new)


def ignoring_whitespace(folder: Path, work: Changes) -> Changes:
    """The same files, with their lines counted as `git diff -w` counts them."""
    options = ("-r", "-z", "-w", "--find-renames", "--numstat", work.base, work.readable_tree)
    config = {"core.bigFileThreshold": str(CHECKPOINT_FILE_BYTES)}
    fields = git.run(folder, "diff-tree", *options, config=config).fields[::-1]
    counts = {each.path: (0, 0) for each in _between_ids(folder, work.base, work.readable_tree)}
    while fields:
        path, additions, deletions = _take_counts(fields)
        counts[path] = additions, deletions
    files = [
        FileChange(each.status, each.old, each.new, *counts[each.path])
        if each.path in counts
        else each
        for each in work.files
    ]
    return replace(work, files=files)


def between_checkpoints(before: Checkpoint | None, after: Checkpoint | None) -> Changes:
    if not before or not after:
        raise Refusal("no_checkpoint", "There is no checkpoint of this turn's files.")
    files = between(after.checkout.project.folder, before.tree, after.tree)
    return Changes(before.tree, after.tree, after.head, files)


def added_by_commits(folder: Path, head: str, base: Base) -> set[str]:
    """Every path that the checkout's own commits add, even if a later commit removes it."""
    options = ("--name-only", "-z", "--no-renames", "--diff-filter=A")
    return set(repository.log(folder, "", *options, head, "--not", *base.tips).fields) - {""}


def adds_to_history(checkout: Checkout, seen: str, head: str) -> bool:
    """Whether landing `head` would keep a commit that `seen` has no copy of.

    Commits that cancel each other out show in no diff, yet they reach the base.
    """
    if not checkout.project.keeps_task_commits:
        return False
    unseen = ("--cherry-pick", "--right-only", "--no-merges", f"{seen}...{head}")
    tips = bases.read_base(checkout).tips
    return bool(git.run(checkout.project.folder, "rev-list", *unseen, "--not", *tips, "--").text)


def between(
    folder: Path,
    old: str,
    new: str,
    *filters: str,
    within: Sequence[str] = (),
    env: Env | None = None,
) -> list[FileChange]:
    options = ("-r", "-z", "--find-renames", "--raw", "--numstat", "--ignore-submodules=none")
    # Git takes a file over the threshold for binary, and so does not load it to count its lines.
    config = {"core.bigFileThreshold": str(CHECKPOINT_FILE_BYTES)}
    fields = git.run(
        folder, "diff-tree", *options, *filters, old, new, "--", *within, config=config, env=env
    ).fields[::-1]
    # First a raw record for each file, then a count record for each, in the same order.
    records = []
    while fields and fields[-1].startswith(":"):
        old_mode, new_mode, old_id, new_id, letters = fields.pop()[1:].split()
        old_path = fields.pop()
        new_path = fields.pop() if letters[0] == "R" else old_path
        sides = _side(old_path, old_mode, old_id), _side(new_path, new_mode, new_id)
        records.append((_STATUSES.get(letters[0], "modified"), *sides))
    return [FileChange(*record, *_take_counts(fields)[1:]) for record in records]


def _take_counts(fields: list[str]) -> tuple[str, int, int]:
    """Pop one `--numstat` record off the reversed fields: a path, its additions and deletions."""
    *counts, path = fields.pop().split("\t", 2)
    if not path:  # a rename's two paths follow
        fields.pop()
        path = fields.pop()
    additions, deletions = (int(count) if count.isdigit() else 0 for count in counts)
    return path, additions, deletions


def _side(path: str, mode: str, object_id: str) -> Side:
    return Side(path, mode, object_id if object_id.strip("0") else "")
