"""Makes a fresh worktree able to run the app: ignored files, submodules and the setup command."""

import hashlib
import os
import shutil
from pathlib import Path

from agents.tool_use import is_inside
from orchestrator.core import folders, git, repository
from orchestrator.core.processes import Owner
from orchestrator.core.text import listing
from projects import included_files
from projects.models import Project
from tasks import transcript
from tasks.models import Role, Task, Turn
from tasks.places import Place
from tasks.planning import dependencies
from tasks.worktrees import access, setup_command


def prepare(turn: Turn, owner: Owner) -> None:
    task = turn.task
    Place.of(task).port()
    if task.is_prepared:
        return
    dependencies.note_missing_work(task)
    _copy_included_files(task)
    for trouble in fill_submodules(task.project, task.folder):
        transcript.add(task, Role.NOTICE, trouble)
    if task.project.setup_command:
        setup_command.run(turn, owner)
    access.save(task, is_prepared=True)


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
    asked = "".join(f"{path}\0" for path in wanted)
    ignored = git.run(folder, "check-ignore", "-z", "--stdin", stdin=asked, accept=(0, 1)).fields
    return ignored, sorted(set(wanted) - set(ignored))


def copy_files(project: Project, folder: Path, paths: list[str]) -> None:
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(project.folder / path, folder / path)


def _copy_included_files(task: Task) -> None:
    paths, exposed = files_to_copy(task.project, task.folder)
    if digests := {path: digest(task.project.folder / path) for path in paths}:
        access.save(task, copied_files=task.copied_files | digests)
    copy_files(task.project, task.folder, paths)
    if exposed:
        news = "Not copied, because the committed .gitignore does not ignore them:"
        transcript.add(task, Role.NOTICE, f"{news} {listing(exposed)}.")


def fill_submodules(project: Project, folder: Path) -> list[str]:
    """Returns a sentence for each that could not be filled."""
    if not (folder / ".gitmodules").exists():
        return []
    troubles = []
    query = ("-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    for entry in git.run(folder, "config", *query, accept=git.ANY_STATUS).fields:
        path = entry.partition("\n")[2]
        # Git refuses a submodule at a local path, but the person has cloned this one themselves.
        is_known = (project.folder / path / ".git").exists()
        update = ("submodule", "update", "--init", "--checkout")
        try:
            for options, config in (
                (update, {"protocol.file.allow": "always"} if is_known else {}),
                ((*update, "--recursive"), {}),
            ):
                git.run(folder, *options, "--", path, config=config, timeout=git.SLOW_SECONDS)
        except git.GitError as error:
            # Half filled, it would stand at another commit, and show as a change of the task's.
            if (folder / path / ".git").is_file() and _is_elsewhere(folder, path):
                folders.remove(folder / path)
                (folder / path).mkdir()
            troubles.append(f"The submodule {path} could not be filled.\n{error.detail[-600:]}")
    return troubles


def _is_elsewhere(folder: Path, path: str) -> bool:
    return repository.resolve(folder / path, "HEAD") != repository.resolve(folder, f"HEAD:{path}")
