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
    _fill_submodules(task)
    if task.project.setup_command:
        setup_command.run(turn, owner)
    access.save(task, is_prepared=True)


def digest(file: Path) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _copy_included_files(task: Task) -> None:
    source = task.project.folder
    wanted = [
        path
        for path in included_files.find(source, task.project.copy_patterns)
        if not os.path.lexists(task.folder / path) and is_inside(task.folder, path)
    ]
    if not wanted:
        return
    # One that is not ignored here too would go into the agent's next `git add -A`.
    asked = "".join(f"{path}\0" for path in wanted)
    ignored = git.run(
        task.folder, "check-ignore", "-z", "--stdin", stdin=asked, accept=(0, 1)
    ).fields
    access.save(
        task, copied_files=task.copied_files | {path: digest(source / path) for path in ignored}
    )
    for path in ignored:
        (task.folder / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(source / path, task.folder / path)
    if exposed := sorted(set(wanted) - set(ignored)):
        news = (
            "Not copied, because the committed .gitignore does not ignore them: "
            f"{listing(exposed)}."
        )
        transcript.add(task, Role.NOTICE, news)


def _fill_submodules(task: Task) -> None:
    query = ("-z", "--file=.gitmodules", "--get-regexp", r"^submodule\..*\.path$")
    for entry in git.run(task.folder, "config", *query, accept=git.ANY_STATUS).fields:
        path = entry.partition("\n")[2]
        # Git refuses a submodule at a local path, but the person has cloned this one themselves.
        is_known = (task.project.folder / path / ".git").exists()
        update = ("update", "--init", "--checkout")
        try:
            for options, config in (
                (update, {"protocol.file.allow": "always"} if is_known else {}),
                ((*update, "--recursive"), {}),
            ):
                git.run(
                    task.folder,
                    "submodule",
                    *options,
                    "--",
                    path,
                    config=config,
                    timeout=git.SLOW_SECONDS,
                )
        except git.GitError as error:
            # Half filled, it would stand at another commit, and show as a change of the task's.
            if (task.folder / path / ".git").is_file() and _is_elsewhere(task.folder, path):
                folders.remove(task.folder / path)
                (task.folder / path).mkdir()
            transcript.add(
                task,
                Role.NOTICE,
                f"The submodule {path} could not be filled.\n{error.detail[-600:]}",
            )


def _is_elsewhere(folder: Path, path: str) -> bool:
    return repository.resolve(folder / path, "HEAD") != repository.resolve(folder, f"HEAD:{path}")
