"""What a task would land: all its committed, uncommitted and untracked work, as one tree."""

import os
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from tasks.models import Task, Turn
from tasks.worktrees import bases, checkout, snapshots
from tasks.worktrees.bases import Base

SUBMODULE_MODE = "160000"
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

    @property
    def additions(self) -> int:
        return sum(file.additions for file in self.files)

    @property
    def deletions(self) -> int:
        return sum(file.deletions for file in self.files)


def current(task: Task, base: Base | None = None) -> Changes | None:
    """None until the task has a branch. Without a worktree, it is what the branch holds."""
    if not task.branch:
        return None
    base, folder = base or bases.of(task), task.project.folder
    if task.worktree_ready and task.folder.exists():
        head, tree = checkout.verify(task).commit, snapshots.tree(task)
        if not head:
            raise Refusal(
                "worktree_broken", f"The branch {task.branch} is gone. The files are untouched."
            )
        start = _being_merged(task, base) or base.fork_point(head)
    elif head := repository.branch_tip(folder, task.branch):
        start, tree = base.fork_point(head), repository.tree_of(folder, head) or ""
    else:
        return None
    return Changes(start, tree, head, list(_between_ids(folder, start, tree)))


@lru_cache(maxsize=8)
def _between_ids(folder: Path, old: str, new: str) -> list[FileChange]:
    """An open diff is read again at each event, and mostly the files have not changed."""
    return between(folder, old, new)


def _being_merged(task: Task, base: Base) -> str | None:
    """During a sync, the base's own changes are in the files but not yet in the branch."""
    incoming = next(iter(snapshots.merging(task)), None)
    if incoming and not repository.count_commits(
        task.folder, "--no-merges", incoming, "--not", *base.tips
    ):
        return incoming
    return None


def of_turn(turn: Turn) -> Changes:
    if not turn.before or not turn.after:
        raise Refusal("no_checkpoint", "There is no checkpoint of this turn's files.")
    start, end = turn.before.tree, turn.after.tree
    return Changes(start, end, turn.after.head, between(turn.task.project.folder, start, end))


def added_by_commits(folder: Path, head: str, base: Base) -> set[str]:
    """Every path that the task's own commits add, even if a later one removes it."""
    options = (
        "--format=",
        "--name-only",
        "-z",
        "--no-renames",
        "--diff-filter=A",
        "--no-show-signature",
    )
    return set(git.run(folder, "log", *options, head, "--not", *base.tips, "--").fields) - {""}


def adds_to_history(task: Task, seen: str, head: str) -> bool:
    """Whether landing `head` would keep a commit that `seen` has no copy of.

    Commits that cancel each other out show in no diff, yet they reach the base.
    """
    if not task.project.keeps_task_commits:
        return False
    unseen = ("--cherry-pick", "--right-only", "--no-merges", f"{seen}...{head}")
    tips = bases.of(task).tips
    return bool(git.run(task.project.folder, "rev-list", *unseen, "--not", *tips, "--").text)


def require_room(folder: Path, old: str, new: str) -> None:
    """Git overwrites ignored files without a word, and no checkpoint holds those."""
    files = between(folder, old, new, "--no-renames")
    going = {file.path for file in files if not file.new.object_id}
    in_the_way = [
        file.path
        for file in files
        if not file.old.object_id and file.new.blob and set(_files_at(folder, file.path)) - going
    ]
    if in_the_way:
        message = (
            "This would overwrite ignored or very large files in the worktree: "
            f"{listing(in_the_way)}."
        )
        raise Refusal("files_in_the_way", f"{message} Move them first.")


def _files_at(folder: Path, path: str) -> list[str]:
    """What is where a file is to go: a file, a folder's files, or a file in a parent's place."""
    if (folder / path).is_dir() and not (folder / path).is_symlink():
        inside = (
            Path(parent, name) for parent, _, names in os.walk(folder / path) for name in names
        )
        return [str(each.relative_to(folder)) for each in inside]
    parents = (each for each in Path(path).parents if (folder / each).is_file())
    return [path] if os.path.lexists(folder / path) else list(map(str, parents))


def between(folder: Path, old: str, new: str, *filters: str) -> list[FileChange]:
    options = ("-r", "-z", "--find-renames", "--raw", "--numstat", "--ignore-submodules=none")
    fields = git.run(folder, "diff-tree", *options, *filters, old, new).fields[::-1]
    # First a raw record for each file, then a count record for each, in the same order.
    records = []
    while fields and fields[-1].startswith(":"):
        old_mode, new_mode, old_id, new_id, letters = fields.pop()[1:].split()
        old_path = fields.pop()
        new_path = fields.pop() if letters[0] == "R" else old_path
        sides = _side(old_path, old_mode, old_id), _side(new_path, new_mode, new_id)
        records.append((_STATUSES.get(letters[0], "modified"), *sides))
    files = []
    for status, before, after in records:
        *counts, path = fields.pop().split("\t", 2)
        if not path:  # a rename's two paths follow
            del fields[-2:]
        additions, deletions = (int(count) if count.isdigit() else 0 for count in counts)
        files.append(FileChange(status, before, after, additions, deletions))
    return files


def _side(path: str, mode: str, object_id: str) -> Side:
    return Side(path, mode, object_id if object_id.strip("0") else "")
