"""What a task would land: all its committed, uncommitted and untracked work, as one tree."""

import re
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from tasks.models import Task
from tasks.worktrees import checkout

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
    base: str  # the commit that the diff starts from
    tree: str
    files: list[FileChange]

    @property
    def additions(self) -> int:
        return sum(file.additions for file in self.files)

    @property
    def deletions(self) -> int:
        return sum(file.deletions for file in self.files)


def current(task: Task) -> Changes | None:
    """None until the task has a worktree."""
    if not task.worktree_ready:
        return None
    base_tip = checkout.base_tip(task)
    checkout.verify(task)
    if not (base := repository.merge_base(task.folder, base_tip, "HEAD")):
        message = f"This task's branch shares no history with {task.base_branch} any more."
        raise Refusal("unrelated_history", message)
    tree = snapshot(task.folder)
    return Changes(base, tree, between(task.folder, base, tree))


def snapshot(folder: Path) -> str:
    """The tree that committing everything would make. The real index is left alone."""
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as scratch:
        index = Path(scratch, "index")
        # copy2 keeps the index's time, by which git tells which of its entries it can trust.
        shutil.copy2(repository.git_dir(folder) / "index", index)
        env = {"GIT_INDEX_FILE": str(index)}
        try:
            git.run(folder, "add", "--all", env=env, timeout=git.SLOW_SECONDS)
        except git.GitError as error:
            if nested := re.search("'(.*)/' does not have a commit checked out", error.detail):
                raise nested_repository(nested[1]) from error
            raise
        return git.run(folder, "write-tree", env=env).text


def nested_repository(path: str) -> Refusal:
    return Refusal(
        "nested_repository",
        f"{path} is a git repository of its own, so none of its files would land. "
        f"Ask the agent to remove {path}/.git, or to add it as a submodule.",
    )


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
