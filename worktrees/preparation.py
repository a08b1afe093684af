"""Makes a fresh worktree able to run the app: copies ignored files, and passes hooks on."""

import hashlib
import os
import shutil
from pathlib import Path

from agents.tool_use import is_inside
from orchestrator.core import git
from orchestrator.core.text import listing
from projects import included_files
from projects.models import Project
from worktrees import inheritance
from worktrees.models import Checkout


def install_git_hooks(checkout: Checkout) -> dict[str, str]:
    """Copy missing git hooks in, and return the variables that make commits there run them.

    Call this before each turn: the person may install hooks at any time, or an agent remove them.
    """
    hooks = inheritance.hooks_for(checkout.project.folder, checkout.folder)
    _copy_private_files(checkout, hooks.to_copy)
    return hooks.environment


def digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _files_to_copy(project: Project, folder: Path) -> tuple[list[str], list[str]]:
    """The files to copy (`folder` ignores them), and those to skip (git would add them)."""
    wanted = [
        path
        for path in included_files.find(project.folder, project.copy_patterns)
        if not os.path.lexists(folder / path) and is_inside(folder, path)
    ]
    if not wanted:
        return [], []
    asked = git.nul_separated(wanted)
    ignored = git.run(folder, "check-ignore", "-z", "--stdin", stdin=asked, accept=(0, 1)).fields
    return ignored, sorted(set(wanted) - set(ignored))


def _copy_files(project: Project, folder: Path, paths: list[str]) -> None:
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(project.folder / path, folder / path)


def copy_included_files(checkout: Checkout) -> None:
    paths, exposed = _files_to_copy(checkout.project, checkout.folder)
    _copy_private_files(checkout, paths)
    if exposed:
        news = "Not copied, because the committed .gitignore does not ignore them:"
        checkout.notify(f"{news} {listing(exposed)}.")


def _copy_private_files(checkout: Checkout, paths: list[str]) -> None:
    if digests := {path: digest(checkout.project.folder / path) for path in paths}:
        checkout.update(copied_files=checkout.copied_files | digests)
    _copy_files(checkout.project, checkout.folder, paths)
