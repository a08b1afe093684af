"""Tells what preparing a worktree changed from what the agent or the person changed.

A checkout hook or the setup command may rewrite a lock file, or leave a file that is not ignored.
Each such file is recorded with its content. While it has that content it is left out of the diff,
even if the agent has committed it.
"""

from collections.abc import Mapping
from pathlib import Path

from orchestrator.core import commits, db, repository, trees
from orchestrator.core.errors import NotFound
from orchestrator.core.text import storable
from orchestrator.core.trees import Difference, Env, TreeEntry
from worktrees import bases, snapshots, submodules
from worktrees.models import Checkout, Preparation
from worktrees.staging import SnapshotPurpose


def preparation_of(checkout: Checkout) -> Preparation:
    return Preparation.objects.filter(checkout=checkout).first() or Preparation(checkout=checkout)


def begin(checkout: Checkout, *, is_fresh: bool = False) -> None:
    """Count all changes until `finish` as setup's. `is_fresh` means that there are no files yet."""
    row = preparation_of(checkout)
    if is_fresh:
        row.started_from, row.repositories = repository.tree_of(checkout.folder, "HEAD") or "", {}
    elif not row.started_from:
        with snapshots.snapshot_files(checkout, SnapshotPurpose.COMMIT) as now:
            row.started_from = now.tree
        row.repositories |= dict.fromkeys(edited_repositories(checkout), "")
    with db.write(durable=True):
        row.save()


def finish(checkout: Checkout) -> None:
    """Record what changed since `begin`. Hold the checkout's lock. Also works after a crash."""
    if not (row := preparation_of(checkout)).started_from:
        return
    folder, before = checkout.folder, row.started_from
    with snapshots.snapshot_files(checkout, SnapshotPurpose.READ) as now:
        made = trees.differences(folder, before, now.tree, now.index)
    if made:
        start = bases.read_base(checkout).start_of(repository.resolve(folder, "HEAD") or "", folder)
        own = trees.differences(folder, start, _without(row, folder, start, before))
        for path, change in made.items():
            _add(row, path, change.new, hides=own.get(path))
        if own.keys() & made.keys():
            commit = commits.internal(folder, before, [], "Before setup")
            snapshots.keep_commit(checkout, f"prepared/{before}", commit)
    if made or (folder / ".gitmodules").exists():
        # An empty digest marks a nested repository that was already edited before setup.
        edits = submodules.edits(folder)
        row.repositories |= {
            path: each for path, each in edits.items() if row.repositories.get(path) != ""
        }
    row.started_from = ""
    with db.write(durable=True):
        row.save()


def record(checkout: Checkout, entries: Mapping[str, TreeEntry]) -> None:
    with db.write(durable=True):
        row = preparation_of(checkout)
        for path, entry in entries.items():
            _add(row, path, entry)
        row.save()


def include(checkout: Checkout, path: str) -> None:
    """Put a left-out file back into the diff, at the person's request."""
    row = preparation_of(checkout)
    if not (known := [each for each in row.files if storable(each) == path]):
        raise NotFound("not_found", f"{path} is not left out of this task's changes.")
    checkout.advance_epoch()
    with db.write(durable=True):
        row.files = {each: made for each, made in row.files.items() if each not in known}
        row.save()


def left_out(
    checkout: Checkout, folder: Path, head: str, tree: str, env: Env | None = None
) -> dict[str, TreeEntry]:
    """For each file in `tree` that is still as setup left it, the entry to land instead."""
    row, in_worktree = preparation_of(checkout), folder == checkout.folder
    behind = lagging_submodules(checkout, row) if in_worktree else {}
    found = {path: change.new for path, change in behind.items()}
    if not row.files:
        return found
    head = repository.resolve(folder, head) or head
    if in_worktree and (incoming := repository.merge_heads(folder)):
        head = commits.internal(folder, f"{head}^{{tree}}", [head, *incoming], "As if merged")
    return found | _stand_ins(row, folder, bases.read_base(checkout).fork_point(head), tree, env)


def tree_without_setup(checkout: Checkout, start: str, commit: str) -> str:
    """The commit's tree, without the changes that setup made since `start`."""
    return _without(preparation_of(checkout), checkout.project.folder, start, commit)


def _without(row: Preparation, folder: Path, start: str, tree: str) -> str:
    if not row.files:
        return tree
    return trees.with_entries(folder, tree, _stand_ins(row, folder, start, tree))


def _stand_ins(
    row: Preparation, folder: Path, start: str, tree: str, env: Env | None = None
) -> dict[str, TreeEntry]:
    found = {}
    for path, change in trees.differences(folder, start, tree, env).items():
        match row.files.get(path, {}).get(str(change.new)):
            case []:
                found[path] = change.old
            case [base, own] if base == str(change.old):
                found[path] = TreeEntry(*own.split())
    return found


def lagging_submodules(checkout: Checkout, row: Preparation) -> dict[str, Difference]:
    """Submodules still at their old commit after a git command changed the index's entry."""
    if not row.submodules:
        return {}
    named, found = submodules.in_index(checkout.folder, row.submodules), {}
    for path, commit in row.submodules.items():
        was = TreeEntry(trees.SUBMODULE_MODE, commit)
        now = named.get(path, was.removed)
        if now != was and submodules.commit_of(checkout.folder / path) == commit:
            found[path] = Difference(was, now)
    return found


def note_submodules(checkout: Checkout) -> None:
    if not (declared := submodules.declared(checkout.folder)):
        return
    row, named = preparation_of(checkout), submodules.in_index(checkout.folder, declared)
    moved = {
        path: each.object_id
        for path, each in named.items()
        if row.submodules.get(path) != each.object_id
    }
    commits_now = {path: submodules.commit_of(checkout.folder / path) for path in moved}
    if agreed := {path: each for path, each in moved.items() if commits_now[path] == each}:
        row.submodules |= agreed
        with db.write(durable=True):
            row.save()


def edited_repositories(checkout: Checkout) -> list[str]:
    """The submodules and nested repositories with uncommitted edits that are not the setup's."""
    made = preparation_of(checkout).repositories
    return [
        path for path, edits in submodules.edits(checkout.folder).items() if made.get(path) != edits
    ]


def _add(row: Preparation, path: str, entry: TreeEntry, hides: Difference | None = None) -> None:
    """Record `entry` as setup's output. `hides` is the work in that file that setup overwrote.

    Earlier contents stay recorded, since a rewind or a commit can bring them back.
    """
    row.files.setdefault(path, {})[str(entry)] = [str(hides.old), str(hides.new)] if hides else []
