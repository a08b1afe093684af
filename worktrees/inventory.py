"""Lists the work in a checkout that exists nowhere else."""

from dataclasses import dataclass, field

from orchestrator.core import repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing, storable
from worktrees import (
    bases,
    changes,
    checkouts,
    preparation,
    prepared_files,
    repair,
    snapshots,
    submodules,
)
from worktrees.changes import Changes
from worktrees.models import Checkout
from worktrees.staging import SnapshotPurpose


@dataclass(frozen=True)
class Inventory:
    commits: list[str] = field(default_factory=list)  # the subjects of unlanded commits
    files: list[str] = field(default_factory=list)  # paths with unlanded changes
    unsaved: list[str] = field(default_factory=list)  # why its folder must not be removed
    ignored: list[str] = field(default_factory=list)


def take_inventory(checkout: Checkout) -> Inventory:
    try:
        if not checkout.branch:
            return Inventory()
        base = bases.read_base(checkout)
        if not (work := changes.current(checkout, base, SnapshotPurpose.READ)):
            return Inventory()
        own = ("--no-merges", work.head, "--not", *base.tips)
        commits = repository.log(base.folder, "%s", *own).text.splitlines()
        files = [file.path for file in work.files]
        if not checkout.is_on_disk:
            return Inventory(commits, files)
        return Inventory(
            commits, files, _unsaved(checkout, work), repository.ignored(checkout.folder)
        )
    except Refusal as refusal:
        return Inventory(unsaved=[f"It could not be examined. {refusal.message}"])


def _unsaved(checkout: Checkout, work: Changes) -> list[str]:
    folder, head, reasons = checkout.folder, checkouts.verify(checkout), []
    if operation := repository.unfinished_operation(folder):
        reasons.append(f"A {operation} is unfinished.")
    if where := repair.drift(checkout, head):
        reasons.append(f"It is on {where}, not on its own branch.")
    if paths := _uncommitted(checkout, work):
        reasons.append(f"Uncommitted: {listing(paths)}.")
    copies = (each for each in checkout.copied_files.items() if (folder / each[0]).is_file())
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


def _uncommitted(checkout: Checkout, work: Changes) -> list[str]:
    folder = checkout.folder
    with snapshots.snapshot_files(checkout, SnapshotPurpose.READ) as now:
        not_its_own = {*map(storable, now.unaltered), *work.left_out}
    listed = {
        each.path
        for each in repository.status(folder)
        # Even an excluded file counts if the index holds a different version of it.
        if storable(each.path) not in not_its_own or (each.is_staged and not each.is_only_staged)
    }
    return sorted(
        {*listed, *trees.hidden_edits(folder), *prepared_files.edited_repositories(checkout)}
    )
