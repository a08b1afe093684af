"""What a task holds that exists nowhere else."""

from dataclasses import dataclass, field

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from projects.models import Project
from tasks.models import Task
from tasks.worktrees import bases, changes, checkout, preparation, repair


@dataclass(frozen=True)
class Inventory:
    commits: list[str] = field(default_factory=list)  # the subjects of those that have not landed
    files: list[str] = field(default_factory=list)  # whose changes have not landed
    unsaved: list[str] = field(default_factory=list)  # why its folder must not be removed
    ignored: list[str] = field(default_factory=list)


def of(task: Task) -> Inventory:
    try:
        if not task.branch or not (work := changes.current(task, base := bases.of(task))):
            return Inventory()
        log = (
            "--no-merges",
            "--format=%s",
            "--no-show-signature",
            work.head,
            "--not",
            *base.tips,
            "--",
        )
        commits = git.run(base.folder, "log", *log).text.splitlines()
        files = [file.path for file in work.files]
        if not task.worktree_ready or not task.folder.exists():
            return Inventory(commits, files)
        return Inventory(commits, files, _unsaved(task), repository.ignored(task.folder))
    except Refusal as refusal:
        return Inventory(unsaved=[f"It could not be examined. {refusal.message}"])


def _unsaved(task: Task) -> list[str]:
    folder, head, reasons = task.folder, checkout.verify(task), []
    if operation := repository.unfinished_operation(folder):
        reasons.append(f"A {operation} is unfinished.")
    if where := repair.drift(task, head):
        reasons.append(f"It is on {where}, not on its own branch.")
    if paths := repository.uncommitted(folder):
        reasons.append(f"Uncommitted: {listing(paths)}.")
    copies = (
        (path, digest) for path, digest in task.copied_files.items() if (folder / path).is_file()
    )
    if edited := [path for path, digest in copies if preparation.digest(folder / path) != digest]:
        reasons.append(f"Copied and then edited: {listing(edited)}.")
    entries = git.run(folder, "ls-files", "-z", "--stage").fields
    links = [each.partition("\t")[2] for each in entries if each.startswith(changes.SUBMODULE_MODE)]
    if nested := [path for path in links if (folder / path / ".git").is_dir()]:
        reasons.append(f"Git repositories of their own: {listing(nested)}.")
    elif (folder / ".gitmodules").exists() and (submodules := _submodules_with_own_commits(task)):
        reasons.append(f"Commits that only its submodule has: {listing(submodules)}.")
    return reasons


def _submodules_with_own_commits(task: Task) -> list[str]:
    """A worktree's submodules are clones of its own, and go with it."""
    listed = git.run(
        task.folder,
        "submodule",
        "--quiet",
        "foreach",
        "--recursive",
        'printf "%s\\0" "$displaypath"',
    )
    own = ("--all", "--not", "--remotes", "--tags")
    return [path for path in listed.fields if repository.count_commits(task.folder / path, *own)]


def of_project(project: Project) -> list[tuple[Task, Inventory]]:
    """Only the tasks that hold something."""
    found = ((task, of(task)) for task in project.tasks.all())
    return [(task, held) for task, held in found if held.files or held.unsaved]
