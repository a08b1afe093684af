"""Moves a checkout's folder, its registration with git and its branch into the trash, and back."""

import itertools
import os
from contextlib import suppress
from pathlib import Path

from django.conf import settings

from orchestrator.core import commits, folders, git, repository
from orchestrator.core.errors import Refusal
from worktrees import (
    branch_names,
    checkouts,
    checkpoints,
    confinement,
    contents,
    snapshots,
    submodules,
)
from worktrees.models import Checkout


def holds_worktree(kept: Path) -> bool:
    return os.path.lexists(kept / "files")


def has_repository(checkout: Checkout) -> bool:
    return (checkout.project.folder / ".git").exists()


def _registration(checkout: Checkout) -> Path | None:
    """Git's own folder for the worktree. It holds the index, and the submodules' repositories."""
    for link in repository.common_dir(checkout.project.folder).glob("worktrees/[!.]*/gitdir"):
        target = link.parent / link.read_text().strip()
        if target.resolve() == (checkout.folder / ".git").resolve():
            return link.parent
    return None


def move_in(checkout: Checkout, kept: Path) -> None:
    """`git worktree remove` would delete ignored files, so the whole folder is moved instead."""
    if not checkout.branch or not checkout.folder.is_relative_to(settings.HOME.worktrees):
        return
    if os.path.lexists(checkout.folder):
        if checkout.has_files and checkouts.is_sound(checkout):
            _pin_objects(checkout)
        kept.mkdir(parents=True, exist_ok=True)
        checkout.folder.rename(kept / "files")
    confinement.remove_leftovers(checkout)
    if not has_repository(checkout):
        return
    project = checkout.project.folder
    with contents.registration_lock(checkout.project):
        if registration := _registration(checkout):
            (kept / "git").mkdir(parents=True, exist_ok=True)
            _move_folder(registration, kept / "git" / registration.name)
    tip = checkout.tip()
    if tip and repository.resolve(project, snapshots.ref(checkout, "trash/branch")) in (None, tip):
        snapshots.keep_commit(checkout, "trash/branch", tip)
        # Do not delete the branch if the person has it checked out.
        if all(each.branch != checkout.branch for each in repository.checkouts(project)):
            git.run(project, "update-ref", "-d", repository.branch_ref(checkout.branch), tip)


def _pin_objects(checkout: Checkout) -> None:
    """Protect the objects that the worktree's HEAD and index need from `git gc`."""
    with suppress(Refusal):
        checkpoints.take(checkout, "Before deleting the task")
    with suppress(Refusal):  # an index with conflicts has no tree
        staged = git.run(checkout.folder, "write-tree").text
        commit = commits.internal(checkout.folder, staged, ["HEAD"], "Staged")
        snapshots.keep_commit(checkout, "trash/index", commit)


def _move_folder(source: Path, destination: Path) -> None:
    """Copy everything before removing the source, since the two may be on different disks."""
    folders.remove(destination.with_name(".partial"))
    folders.copy(source, destination.with_name(".partial"))
    if not destination.exists():
        destination.with_name(".partial").rename(destination)
    folders.remove(destination.with_name(".partial"))
    folders.remove(source)


def move_back(checkout: Checkout, kept: Path, stem: str) -> None:
    """`stem` is for a new branch name, in case the old one has been taken meanwhile."""
    if holds_worktree(kept):
        checkouts.move_stray_folder_aside(checkout)
        checkout.folder.parent.mkdir(parents=True, exist_ok=True)
        (kept / "files").rename(checkout.folder)
    if checkout.branch:
        with contents.registration_lock(checkout.project):
            for registration in kept.glob("git/[!.]*"):
                _register(checkout, registration)
        _bring_branch_back(checkout, stem)
        if checkouts.is_sound(checkout):
            submodules.relink(checkout.folder, repository.git_dir(checkout.folder))
    folders.remove(kept)


def _register(checkout: Checkout, kept: Path) -> None:
    """Register the worktree again. Both links are rewritten, as a restore may move either end."""
    link = checkout.folder / ".git"
    worktrees = repository.common_dir(checkout.project.folder) / "worktrees"
    worktrees.mkdir(exist_ok=True)
    names = itertools.chain([kept.name], (f"{kept.name}{n}" for n in itertools.count(1)))
    place = _registration(checkout) or next(
        worktrees / name for name in names if not (worktrees / name).exists()
    )
    (kept / "gitdir").write_text(f"{link.resolve()}\n")
    if link.is_file() and not checkout.folder.is_symlink():
        link.write_text(f"gitdir: {place}\n")
    is_reftable = repository.uses_reftable(worktrees.parent)
    if has_other_format := repository.uses_reftable(kept) != is_reftable:
        # The backup was restored into a clone with the other ref format, so HEAD must be redone.
        folders.remove(kept / "reftable")
        (kept / "HEAD").write_text(f"ref: {repository.branch_ref(checkout.branch)}\n")
    _move_folder(kept, place)
    if has_other_format and is_reftable:
        (place / "reftable").mkdir()
        git.run(checkout.folder, "symbolic-ref", "HEAD", repository.branch_ref(checkout.branch))


def _bring_branch_back(checkout: Checkout, stem: str) -> None:
    project = checkout.project.folder
    if not (tip := repository.resolve(project, snapshots.ref(checkout, "trash/branch"))):
        return
    users = [each.path for each in repository.checkouts(project) if each.branch == checkout.branch]
    if checkout.tip() not in (None, tip) or set(users) - {checkout.folder}:
        # The name has been put to another use meanwhile.
        checkout.update(branch=branch_names.free_names(checkout, stem)["branch"])
        if checkout.folder in users:
            git.run(checkout.folder, "symbolic-ref", "HEAD", repository.branch_ref(checkout.branch))
    git.run(project, "update-ref", repository.branch_ref(checkout.branch), tip)
    snapshots.drop_refs(checkout, "trash/")
