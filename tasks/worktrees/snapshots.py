"""A worktree's files as a git tree, and the refs of ours that keep such things."""

import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from tasks.models import Task


@dataclass(frozen=True)
class Snapshot:
    tree: str
    too_large: list[str]
    index: Mapping[str, str]  # the environment that has git use the index it was made with


def tree(task: Task) -> str:
    """The tree that committing everything would make."""
    with taken(task) as snapshot:
        return snapshot.tree


@contextmanager
def taken(task: Task, most_bytes: int | None = None) -> Iterator[Snapshot]:
    """The real index is neither locked nor changed. Larger untracked files are left out."""
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as scratch:
        index = Path(scratch, "index")
        # copy2 keeps the index's time, by which git tells which of its entries it can trust.
        try:
            shutil.copy2(repository.git_dir(task.folder) / "index", index)
        except FileNotFoundError:
            raise Refusal(
                "worktree_broken", "The worktree's index is gone. Its files are untouched."
            ) from None
        env = {"GIT_INDEX_FILE": str(index)}
        too_large = stage_everything(task, env, most_bytes)
        yield Snapshot(git.run(task.folder, "write-tree", env=env).text, too_large, env)


def stage_everything(
    task: Task, env: Mapping[str, str] | None = None, most_bytes: int | None = None
) -> list[str]:
    """All but the files copied from the person's checkout, even if they are ignored no longer."""
    untracked: Collection[str] = ()
    if task.copied_files or most_bytes:
        untracked = git.run(
            task.folder, "ls-files", "-z", "--others", "--exclude-standard", env=env
        ).fields
    too_large = [
        path for path in untracked if most_bytes and _size(task.folder / path) > most_bytes
    ]
    left_out = [*too_large, *(path for path in untracked if path in task.copied_files)]
    try:
        excluded = (f":(exclude,literal){path}" for path in left_out)
        git.run(
            task.folder,
            "add",
            "--all",
            "--sparse",
            "--",
            ".",
            *excluded,
            env=env,
            timeout=git.SLOW_SECONDS,
        )
    except git.GitError as error:
        if nested := re.search("'(.*)/' does not have a commit checked out", error.detail):
            raise nested_repository(nested[1]) from error
        raise
    return too_large


def _size(file: Path) -> int:
    with suppress(OSError):
        return os.lstat(file).st_size
    return 0


def nested_repository(path: str) -> Refusal:
    return Refusal(
        "nested_repository",
        f"{path} is a git repository of its own, so none of its files would land. "
        f"Ask the agent to remove {path}/.git, or to add it as a submodule.",
    )


def parents(task: Task) -> list[str]:
    """Where the worktree stands, and what an unfinished merge is bringing into it."""
    if not (head := repository.resolve(task.folder, "HEAD")):
        raise Refusal("no_head", "The task's worktree is on a branch with no commit.")
    return [head, *merging(task)]


def merging(task: Task) -> list[str]:
    with suppress(FileNotFoundError):
        return _merge_file(task).read_text().split()
    return []


def incoming(task: Task, commit: str) -> list[str]:
    """What was being merged in when `commit` was made on its `parents`."""
    return git.run(task.folder, "rev-parse", f"{commit}^@").text.split()[1:]


def resume_merge(task: Task, commits: list[str]) -> None:
    """Leaves git as it was when that merge stopped, and the files as they are."""
    if not commits:
        return
    options = ("--write-tree", "-z", "--no-messages", "HEAD", commits[0])
    merged, *stages = git.run(task.folder, "merge-tree", *options, accept=(0, 1)).fields
    git.run(task.folder, "reset", "--quiet", merged, "--", ".")  # unlike read-tree, it stays sparse
    paths = dict.fromkeys(each.partition("\t")[2] for each in stages)
    entries = [*(f"0 {'0' * len(merged)}\t{path}" for path in paths), *stages]
    asked = "".join(f"{each}\0" for each in entries)
    git.run(task.folder, "update-index", "-z", "--index-info", stdin=asked)
    _merge_file(task).with_name("MERGE_MSG").write_text(f"Merge {commits[0]}\n")
    _merge_file(task).write_text("".join(f"{each}\n" for each in commits))


def _merge_file(task: Task) -> Path:
    return repository.git_dir(task.folder) / "MERGE_HEAD"


def ref(task: Task, name: str = "") -> str:
    return f"refs/orchestrator/tasks/{task.key}/{name}"


def keep(task: Task, name: str, commit: str) -> None:
    git.run(task.project.folder, "update-ref", ref(task, name), commit)


def drop(task: Task, name: str = "") -> None:
    """The ref of that name, or all of the task's."""
    folder = task.project.folder
    commands = git.run(folder, "for-each-ref", "--format=delete %(refname)", ref(task, name)).data
    git.run(folder, "update-ref", "--stdin", stdin=commands.decode())
