"""What a task holds that exists nowhere else."""

from dataclasses import dataclass, field

from orchestrator.core import git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing, storable
from projects.models import Project
from tasks.models import Task
from tasks.worktrees import (
    bases,
    changes,
    checkout,
    preparation,
    prepared_files,
    repair,
    snapshots,
    submodules,
)
from tasks.worktrees.changes import Changes
from tasks.worktrees.staging import Purpose


@dataclass(frozen=True)
class Inventory:
    commits: list[str] = field(default_factory=list)  # the subjects of those that have not landed
    files: list[str] = field(default_factory=list)  # whose changes have not landed
    unsaved: list[str] = field(default_factory=list)  # why its folder must not be removed
    ignored: list[str] = field(default_factory=list)


def of(task: Task) -> Inventory:
    try:
        if not task.branch or not (
            work := changes.current(task, base := bases.of(task), Purpose.READ)
        ):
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
        return Inventory(commits, files, _unsaved(task, work), repository.ignored(task.folder))
    except Refusal as refusal:
        return Inventory(unsaved=[f"It could not be examined. {refusal.message}"])


def _unsaved(task: Task, work: Changes) -> list[str]:
    folder, head, reasons = task.folder, checkout.verify(task), []
    if operation := repository.unfinished_operation(folder):
        reasons.append(f"A {operation} is unfinished.")
    if where := repair.drift(task, head):
        reasons.append(f"It is on {where}, not on its own branch.")
    if paths := _uncommitted(task, work):
        reasons.append(f"Uncommitted: {listing(paths)}.")
    copies = (
        (path, digest) for path, digest in task.copied_files.items() if (folder / path).is_file()
    )
    if edited := [path for path, digest in copies if preparation.digest(folder / path) != digest]:
        reasons.append(f"Copied and then edited: {listing(edited)}.")
    links = [each.path for each in trees.staged(folder) if each.entry.is_submodule]
    if nested := [path for path in links if (folder / path / ".git").is_dir()]:
        reasons.append(f"Git repositories of their own: {listing(nested)}.")
    elif own := [
        path
        for path in submodules.filled(folder)
        if submodules.has_own_commits(folder / path, "--all")
    ]:
        reasons.append(f"Commits that only its submodule has: {listing(own)}.")
    return [storable(reason) for reason in reasons]


def _uncommitted(task: Task, work: Changes) -> list[str]:
    folder = task.folder
    with snapshots.taken(task, Purpose.READ) as now:
        not_its_own = {*map(storable, now.unaltered), *work.left_out}
    listed = {
        each.path
        for each in repository.status(folder)
        # Unless the index holds a version of its own.
        if storable(each.path) not in not_its_own or (each.is_staged and not each.is_only_staged)
    }
    return sorted({*listed, *trees.hidden_edits(folder), *prepared_files.edited_repositories(task)})


def of_project(project: Project) -> list[tuple[Task, Inventory]]:
    """Only the tasks that hold something."""
    found = ((task, of(task)) for task in project.tasks.all())
    return [(task, held) for task, held in found if held.files or held.unsaved]
