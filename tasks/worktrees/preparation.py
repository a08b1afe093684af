"""Makes a fresh worktree able to run the app: ignored files, git hooks and the setup command."""

import hashlib
import os
import shutil
from pathlib import Path

from agents.tool_use import is_inside
from orchestrator.core import git
from orchestrator.core.processes import Owner
from orchestrator.core.text import listing
from projects import included_files
from projects.models import Project
from tasks import transcript
from tasks.models import Role, Task, Turn
from tasks.places import Place
from tasks.planning import dependencies
from tasks.worktrees import access, inheritance, prepared_files, setup_command


def prepare(turn: Turn, owner: Owner) -> dict[str, str]:
    """Returns what the agent's environment needs for it."""
    task = turn.task
    Place.of(task).port()
    environment = _pass_hooks_on(task)
    if task.is_prepared:
        return environment
    dependencies.note_missing_work(task)
    _copy_included_files(task)
    if task.project.setup_command:
        prepared_files.begin(task)
        setup_command.run(turn, owner)
        prepared_files.finish(task)
    access.save(task, is_prepared=True)
    return environment


def _pass_hooks_on(task: Task) -> dict[str, str]:
    """Before each turn, since the person may install them at any time, and an agent remove them."""
    hooks = inheritance.hooks_for(task.project.folder, task.folder)
    _copy_private_files(task, hooks.to_copy)
    return hooks.environment


def digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def files_to_copy(project: Project, folder: Path) -> tuple[list[str], list[str]]:
    """Those that `folder` ignores too, and the rest, which would go into a `git add -A`."""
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


def copy_files(project: Project, folder: Path, paths: list[str]) -> None:
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(project.folder / path, folder / path)


def _copy_included_files(task: Task) -> None:
    paths, exposed = files_to_copy(task.project, task.folder)
    _copy_private_files(task, paths)
    if exposed:
        news = "Not copied, because the committed .gitignore does not ignore them:"
        transcript.add(task, Role.NOTICE, f"{news} {listing(exposed)}.")


def _copy_private_files(task: Task, paths: list[str]) -> None:
    if digests := {path: digest(task.project.folder / path) for path in paths}:
        access.save(task, copied_files=task.copied_files | digests)
    copy_files(task.project, task.folder, paths)
