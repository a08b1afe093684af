"""Gives a task its branch and worktree, and proves that they are sound before any use."""

import secrets
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from orchestrator.core import git, lfs, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.repository import Head
from tasks import transcript
from tasks.models import Role, Task
from tasks.worktrees import (
    access,
    bases,
    branch_names,
    contents,
    moves,
    prepared_files,
    remote,
)


def create(task: Task) -> None:
    """Check the task's branch out, cutting it first if need be. On failure nothing is left."""
    try:
        _create(task)
    except (OSError, git.GitError) as error:
        with suppress(OSError):
            discard_unready(task)
        message = f"The task's worktree could not be made, so no agent was started.\n{error}"
        raise Refusal("no_worktree", message) from error


def head_if_sound(task: Task) -> Head | None:
    """Git searches parent folders, so a damaged worktree could pass for another repository."""
    with suppress(git.GitError):
        head = repository.head_of(task.folder)
        if head.top_level == task.folder.resolve() and (
            repository.common_dir(task.folder) == repository.common_dir(task.project.folder)
        ):
            return head
    return None


def is_sound(task: Task) -> bool:
    return head_if_sound(task) is not None


def verify(task: Task) -> Head:
    if head := head_if_sound(task):
        return head
    message = (
        f"{task.folder} is no longer a worktree of {task.project.folder}. Its files are untouched."
    )
    raise Refusal("worktree_broken", message)


def git_paths_for_commits(task: Task) -> tuple[Path, ...]:
    """What `git commit` writes outside the worktree, as narrowly as the repository allows."""
    common = repository.common_dir(task.folder)
    shared: list[str | Path] = ["objects"]
    if "lfs" in repository.filters(task.folder):  # even `git status` writes there
        shared.append(lfs.store(task.folder).parent)
    if repository.uses_reftable(common):
        shared.append("reftable")
    else:
        branches = repository.branch_ref(task.branch).rpartition("/")[0]
        shared += [branches, f"logs/{branches}"]
    for name in shared:
        (common / name).mkdir(parents=True, exist_ok=True)  # packing refs removes empty folders
    return (repository.git_dir(task.folder), *(common / name for name in shared))


def _create(task: Task) -> None:
    project = task.project
    bases.of(task)  # refuses if there is nothing to branch from
    if not task.branch:
        access.save(
            task,
            **branch_names.free_names(task),
            base_branch=task.base_branch or project.base_branch,
        )
    access.save(task, worktree_ready=False, is_prepared=False)
    discard_unready(task)
    access.save(task, is_scrap=True)
    task.folder.parent.mkdir(parents=True, exist_ok=True)
    ensure_branch(task)
    contents.register(project, task.folder, task.branch)
    prepared_files.begin(task, is_fresh=True)
    for trouble in contents.fill(project, task.folder):
        transcript.add(task, Role.NOTICE, trouble)
    if owner := project.tasks.filter(branch=task.base_branch).first():
        _remove_committed_setup_output(task, owner)
    prepared_files.finish(task)
    if task.checkpoints.exists():
        _remove_committed_setup_output(task, task)
    access.save(task, worktree_ready=True, is_scrap=False, reclaim_note="")


def _remove_committed_setup_output(task: Task, author: Task) -> None:
    """The author's agent may have committed it along with its work, and setup expects none."""
    if prepared_files.of(author).files:
        with suppress(Refusal):  # such as a base with no common history, which the diff reports
            tip = repository.branch_ref(task.branch)
            moves.apply(
                task, tip, prepared_files.without(author, bases.of(author).fork_point(tip), tip)
            )


def ensure_branch(task: Task) -> None:
    folder = task.project.folder
    if repository.branch_tip(folder, task.branch):
        return
    last = task.checkpoints.last()
    if last and repository.resolve(folder, f"{last.head}^{{commit}}"):
        start = last.head
        transcript.add(
            task, Role.NOTICE, f"{task.branch} had been deleted. It is back where it last stood."
        )
    else:
        start = task.stack_base or _freshest_base(task)
    git.run(folder, "branch", "--no-track", task.branch, start)


def _freshest_base(task: Task) -> str:
    name = task.base_branch
    if trouble := remote.fetch(task.project.folder, name):
        transcript.add(task, Role.NOTICE, f"Started from {name} as it was last fetched.\n{trouble}")
    base = bases.of(task)
    start, diverged = base.freshest()
    if diverged:
        chosen = "your own" if start == base.local else "the remote's"
        news = (
            f"Your {name} and the remote's have diverged. Started from {chosen}, "
            "where this will land."
        )
        transcript.add(task, Role.NOTICE, news)
    return start


def discard_unready(task: Task) -> None:
    """Clear away a checkout of ours that was never finished, or that was found fit to reclaim."""
    if task.worktree_ready or not task.folder.is_relative_to(settings.HOME.worktrees):
        return
    if not task.is_scrap:
        make_way(task)
    contents.remove(task.project, task.folder)
    if task.is_scrap:
        access.save(task, is_scrap=False)


def make_way(task: Task) -> None:
    """An editor or a watcher may have made its folder again. That is put aside, and kept."""
    if task.folder.exists():
        task.folder.rename(f"{task.folder}-found-{secrets.token_hex(3)}")


def is_stray(task: Task) -> bool:
    """Its worktree is there though its row says not, as after going back to an older database."""
    is_accounted_for = task.worktree_ready or task.is_scrap or not task.worktree
    return not is_accounted_for and (task.folder / ".git").exists()


def adopt_stray(task: Task) -> None:
    """Call it under the task's lock."""
    if is_stray(task):
        access.advance_epoch(task)
        access.save(task, worktree_ready=True, reclaim_note="")
