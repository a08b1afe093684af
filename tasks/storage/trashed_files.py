"""Moves a task's folder, its registration with git and its branch into the trash, and back."""

import itertools
import os
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from orchestrator.core import commits, folders, git, repository
from orchestrator.core.errors import Refusal
from tasks.models import Task
from tasks.worktrees import (
    access,
    branch_names,
    checkout,
    checkpoints,
    contents,
    snapshots,
    submodules,
)


def folder_of(task: Task) -> Path:
    return Path(settings.HOME.trash, f"{task.pk}-{task.key}")


def holds_worktree(task: Task) -> bool:
    return os.path.lexists(folder_of(task) / "files")


def has_repository(task: Task) -> bool:
    return (task.project.folder / ".git").exists()


def _registration(task: Task) -> Path | None:
    """Git's own folder for the worktree. It holds the index, and the submodules' repositories."""
    for link in repository.common_dir(task.project.folder).glob("worktrees/[!.]*/gitdir"):
        if (link.parent / link.read_text().strip()).resolve() == (task.folder / ".git").resolve():
            return link.parent
    return None


def move_in(task: Task) -> None:
    """`git worktree remove` would delete ignored files, so the whole folder is moved instead."""
    if not task.branch or not task.folder.is_relative_to(settings.HOME.worktrees):
        return
    kept = folder_of(task)
    if os.path.lexists(task.folder):
        if task.worktree_ready and checkout.is_sound(task):
            _pin_objects(task)
        kept.mkdir(parents=True, exist_ok=True)
        task.folder.rename(kept / "files")
    if not has_repository(task):
        return
    project = task.project.folder
    with contents.registration_lock(task.project):
        if registration := _registration(task):
            (kept / "git").mkdir(parents=True, exist_ok=True)
            _carry(registration, kept / "git" / registration.name)
    tip = repository.branch_tip(project, task.branch)
    if tip and repository.resolve(project, snapshots.ref(task, "trash/branch")) in (None, tip):
        snapshots.keep(task, "trash/branch", tip)
        # If the person has it checked out, it is theirs now.
        if all(each.branch != task.branch for each in repository.checkouts(project)):
            git.run(project, "update-ref", "-d", repository.branch_ref(task.branch), tip)


def _pin_objects(task: Task) -> None:
    """So that `git gc` collects nothing that the worktree's HEAD and index name."""
    with suppress(Refusal):
        checkpoints.take(task, "Before deleting the task")
    with suppress(Refusal):  # an index with conflicts has no tree
        staged = git.run(task.folder, "write-tree").text
        snapshots.keep(
            task, "trash/index", commits.bookkeeping(task.folder, staged, ["HEAD"], "Staged")
        )


def _carry(source: Path, destination: Path) -> None:
    """The two may be on different disks, so copy whole before removing."""
    folders.remove(destination.with_name(".partial"))
    folders.copy(source, destination.with_name(".partial"))
    if not destination.exists():
        destination.with_name(".partial").rename(destination)
    folders.remove(destination.with_name(".partial"))
    folders.remove(source)


def move_back(task: Task) -> None:
    kept = folder_of(task)
    if holds_worktree(task):
        checkout.make_way(task)
        task.folder.parent.mkdir(parents=True, exist_ok=True)
        (kept / "files").rename(task.folder)
    if task.branch:
        with contents.registration_lock(task.project):
            for registration in kept.glob("git/[!.]*"):
                _register(task, registration)
        _bring_branch_back(task)
        if checkout.is_sound(task):
            submodules.relink(task.folder, repository.git_dir(task.folder))
    folders.remove(kept)


def _register(task: Task, kept: Path) -> None:
    """Both links are written anew: a restored backup may have moved either end."""
    link, worktrees = task.folder / ".git", repository.common_dir(task.project.folder) / "worktrees"
    worktrees.mkdir(exist_ok=True)
    names = itertools.chain([kept.name], (f"{kept.name}{n}" for n in itertools.count(1)))
    place = _registration(task) or next(
        worktrees / name for name in names if not (worktrees / name).exists()
    )
    (kept / "gitdir").write_text(f"{link.resolve()}\n")
    if link.is_file() and not task.folder.is_symlink():
        link.write_text(f"gitdir: {place}\n")
    is_reftable = repository.uses_reftable(worktrees.parent)
    if has_other_format := repository.uses_reftable(kept) != is_reftable:
        # A backup has brought it to a clone that stores refs the other way, HEAD among them.
        folders.remove(kept / "reftable")
        (kept / "HEAD").write_text(f"ref: {repository.branch_ref(task.branch)}\n")
    _carry(kept, place)
    if has_other_format and is_reftable:
        (place / "reftable").mkdir()
        git.run(task.folder, "symbolic-ref", "HEAD", repository.branch_ref(task.branch))


def _bring_branch_back(task: Task) -> None:
    project = task.project.folder
    if not (tip := repository.resolve(project, snapshots.ref(task, "trash/branch"))):
        return
    users = [each.path for each in repository.checkouts(project) if each.branch == task.branch]
    if repository.branch_tip(project, task.branch) not in (None, tip) or set(users) - {task.folder}:
        # The name has been put to another use meanwhile.
        access.save(task, branch=branch_names.free_names(task)["branch"])
        if task.folder in users:
            git.run(task.folder, "symbolic-ref", "HEAD", repository.branch_ref(task.branch))
    git.run(project, "update-ref", repository.branch_ref(task.branch), tip)
    snapshots.drop(task, "trash/")
