"""A task's files and merge as they stand, and the refs of ours that keep such things."""

from contextlib import AbstractContextManager
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from tasks.models import Task
from tasks.worktrees import staging
from tasks.worktrees.staging import Purpose, Snapshot


def taken(task: Task, purpose: Purpose) -> AbstractContextManager[Snapshot]:
    """All but the files copied from the person's checkout, even if they are ignored no longer."""
    return staging.snapshot(task.folder, purpose, task.copied_files)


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
    return repository.merge_heads(task.folder)


def incoming(task: Task, commit: str) -> list[str]:
    """What was being merged in when `commit` was made on its `parents`."""
    return git.run(task.folder, "rev-parse", f"{commit}^@").text.split()[1:]


def resume_merge(task: Task, commits: list[str]) -> None:
    """Leaves git as it was when that merge stopped, and the files as they are."""
    if not commits:
        return
    options = ("--write-tree", "-z", "--no-messages", "HEAD", commits[0])
    merged, *stages = git.run(task.folder, "merge-tree", *options, accept=(0, 1)).paths
    git.run(task.folder, "reset", "--quiet", merged, "--", ".")  # unlike read-tree, it stays sparse
    paths = dict.fromkeys(each.partition("\t")[2] for each in stages)
    entries = [*(f"0 {'0' * len(merged)}\t{path}" for path in paths), *stages]
    git.run(task.folder, "update-index", "-z", "--index-info", stdin=git.nul_separated(entries))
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
