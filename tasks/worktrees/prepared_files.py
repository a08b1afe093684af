"""Tells what preparing a worktree changed from what the agent or the person changed.

A checkout hook or the setup command may rewrite a lock file, or leave a file that is not ignored.
Each such file is recorded with its content. While it has that content it is left out of the task's
changes, even if the agent has committed it.
"""

from collections.abc import Mapping
from pathlib import Path

from orchestrator.core import commits, db, repository, trees
from orchestrator.core.errors import NotFound
from orchestrator.core.text import storable
from orchestrator.core.trees import Difference, Entry, Env
from tasks.models import Preparation, Task
from tasks.worktrees import access, bases, snapshots, submodules
from tasks.worktrees.staging import Purpose


def of(task: Task) -> Preparation:
    return Preparation.objects.filter(task=task).first() or Preparation(task=task)


def begin(task: Task, *, is_fresh: bool = False) -> None:
    """Whatever changes until `finish` is the preparation's. A fresh worktree has no files yet."""
    row = of(task)
    if is_fresh:
        row.started_from, row.repositories = repository.tree_of(task.folder, "HEAD") or "", {}
    elif not row.started_from:
        with snapshots.taken(task, Purpose.COMMIT) as now:
            row.started_from = now.tree
        row.repositories |= dict.fromkeys(edited_repositories(task), "")
    with db.write(durable=True):
        row.save()


def finish(task: Task) -> None:
    """Call it under the task's lock. After a crash, the turn's recovery does."""
    if not (row := of(task)).started_from:
        return
    folder, before = task.folder, row.started_from
    with snapshots.taken(task, Purpose.READ) as now:
        made = trees.differences(folder, before, now.tree, now.index)
    if made:
        start = bases.of(task).start_of(repository.resolve(folder, "HEAD") or "", folder)
        own = trees.differences(folder, start, _without(row, folder, start, before))
        for path, change in made.items():
            _add(row, path, change.new, hides=own.get(path))
        if own.keys() & made.keys():
            snapshots.keep(
                task, f"prepared/{before}", commits.bookkeeping(folder, before, [], "Before setup")
            )
    if made or (folder / ".gitmodules").exists():
        # An empty digest marks one that had the task's own edits before.
        edits = submodules.edits(folder)
        row.repositories |= {
            path: each for path, each in edits.items() if row.repositories.get(path) != ""
        }
    row.started_from = ""
    with db.write(durable=True):
        row.save()


def record(task: Task, entries: Mapping[str, Entry]) -> None:
    with db.write(durable=True):
        row = of(task)
        for path, entry in entries.items():
            _add(row, path, entry)
        row.save()


def include(task: Task, path: str) -> None:
    """At the person's word, a file that was left out is the task's change after all."""
    with access.between_turns(task):
        row = of(task)
        if not (known := [each for each in row.files if storable(each) == path]):
            raise NotFound("not_found", f"{path} is not left out of this task's changes.")
        access.advance_epoch(task)
        with db.write(durable=True):
            row.files = {each: made for each, made in row.files.items() if each not in known}
            row.save()


def left_out(
    task: Task, folder: Path, head: str, tree: str, env: Env | None = None
) -> dict[str, Entry]:
    """For each file in `tree` that is as the preparation left it, what stands in its place."""
    row, in_worktree = of(task), folder == task.folder
    behind = lagging_submodules(task, row) if in_worktree else {}
    found = {path: change.new for path, change in behind.items()}
    if not row.files:
        return found
    head = repository.resolve(folder, head) or head
    if in_worktree and (incoming := repository.merge_heads(folder)):
        head = commits.bookkeeping(folder, f"{head}^{{tree}}", [head, *incoming], "As if merged")
    return found | _stand_ins(row, folder, bases.of(task).fork_point(head), tree, env)


def without(task: Task, start: str, commit: str) -> str:
    """The commit's files, but with none of what the preparation made since `start`."""
    return _without(of(task), task.project.folder, start, commit)


def _without(row: Preparation, folder: Path, start: str, tree: str) -> str:
    return (
        trees.with_entries(folder, tree, _stand_ins(row, folder, start, tree))
        if row.files
        else tree
    )


def _stand_ins(
    row: Preparation, folder: Path, start: str, tree: str, env: Env | None = None
) -> dict[str, Entry]:
    found = {}
    for path, change in trees.differences(folder, start, tree, env).items():
        match row.files.get(path, {}).get(str(change.new)):
            case []:
                found[path] = change.old
            case [base, own] if base == str(change.old):
                found[path] = Entry(*own.split())
    return found


def lagging_submodules(task: Task, row: Preparation) -> dict[str, Difference]:
    """Those that stayed where they were when a git command in the worktree moved the index on."""
    if not row.submodules:
        return {}
    named, found = submodules.in_index(task.folder, row.submodules), {}
    for path, commit in row.submodules.items():
        was = Entry(trees.SUBMODULE_MODE, commit)
        if (now := named.get(path, was.removed)) != was and submodules.commit_of(
            task.folder / path
        ) == commit:
            found[path] = Difference(was, now)
    return found


def note_submodules(task: Task) -> None:
    if not (declared := submodules.declared(task.folder)):
        return
    row, named = of(task), submodules.in_index(task.folder, declared)
    moved = {
        path: each.object_id
        for path, each in named.items()
        if row.submodules.get(path) != each.object_id
    }
    if agreed := {
        path: each
        for path, each in moved.items()
        if submodules.commit_of(task.folder / path) == each
    }:
        row.submodules |= agreed
        with db.write(durable=True):
            row.save()


def edited_repositories(task: Task) -> list[str]:
    """The submodules and nested repositories with uncommitted edits that are not the setup's."""
    made = of(task).repositories
    return [
        path for path, edits in submodules.edits(task.folder).items() if made.get(path) != edits
    ]


def _add(row: Preparation, path: str, entry: Entry, hides: Difference | None = None) -> None:
    """`hides` is the task's own change to that file, which the preparation has written over.

    Earlier contents stay, since a rewind or a commit can bring them back.
    """
    row.files.setdefault(path, {})[str(entry)] = [str(hides.old), str(hides.new)] if hides else []
