"""Tells what preparing a worktree changed from what the agent or the person changed.

A checkout hook or the setup command may rewrite a lock file, or leave a file that is not ignored.
Each such file is recorded with its content. While it has that content it is left out of the task's
changes, even if the agent has committed it.
"""

from collections.abc import Mapping
from pathlib import Path

from orchestrator.core import db, repository, trees
from orchestrator.core.errors import NotFound
from orchestrator.core.text import storable
from orchestrator.core.trees import Entry, Env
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
    """Call it under the task's lock. After a crash, the next use of the worktree does."""
    if not (row := of(task)).started_from:
        return
    folder, before = task.folder, row.started_from
    with snapshots.taken(task, Purpose.READ) as now:
        made = trees.differences(folder, before, now.tree, now.index)
    if made:
        # A file that the task had changed already stays its own.
        head = repository.resolve(folder, "HEAD") or ""
        own = trees.differences(folder, bases.of(task).start_of(head, folder), before)
        own_paths = {path for path, change in own.items() if not _is_made(row, path, change.new)}
        _add(row, {path: made[path].new for path in made.keys() - own_paths})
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
        _add(row := of(task), entries)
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
    if not (row := of(task)).files:
        return {}
    in_worktree = folder == task.folder
    incoming = repository.merge_heads(folder)[:1] if in_worktree else []
    committed = repository.merged_tree(folder, head, incoming[0])[0] if incoming else head
    uncommitted = trees.differences(folder, committed, tree, env)
    found = {path: each.old for path, each in uncommitted.items() if _is_made(row, path, each.new)}
    if all(path in found and not _is_made(row, path, found[path]) for path in row.files):
        return found
    start = bases.of(task).start_of(head, folder if in_worktree else None)
    for path, change in trees.differences(folder, start, committed).items():
        if _is_made(row, path, change.new) and (path in found or path not in uncommitted):
            found[path] = change.old
    return found


def without(task: Task, start: str, commit: str) -> str:
    """The commit's files, but with what the preparation made as it was at `start`."""
    if not (row := of(task)).files:
        return commit
    changed = trees.differences(task.folder, start, commit)
    undone = {path: each.old for path, each in changed.items() if _is_made(row, path, each.new)}
    return trees.with_entries(task.folder, commit, undone)


def edited_repositories(task: Task) -> list[str]:
    """The submodules and nested repositories with uncommitted edits that are not the setup's."""
    made = of(task).repositories
    return [
        path for path, edits in submodules.edits(task.folder).items() if made.get(path) != edits
    ]


def _is_made(row: Preparation, path: str, entry: Entry) -> bool:
    return str(entry) in row.files.get(path, ())


def _add(row: Preparation, entries: Mapping[str, Entry]) -> None:
    """Earlier contents stay, since a rewind or a commit can bring them back."""
    for path, entry in entries.items():
        if not _is_made(row, path, entry):
            row.files.setdefault(path, []).append(str(entry))
