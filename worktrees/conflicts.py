"""A checkout's conflicts: what each side did, and whether each has been resolved."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from orchestrator.core import commits, folders, git, repository, trees
from orchestrator.core.errors import NotFound, Refusal
from orchestrator.core.text import listing, storable
from orchestrator.core.trees import TreeEntry
from worktrees import bases, changes, checkouts, checkpoints, markers, snapshots, submodules
from worktrees.changes import Changes
from worktrees.models import Checkout
from worktrees.staging import CHECKPOINT_FILE_BYTES, SnapshotPurpose

THEIR_HEAD = "their-head"  # the ref, among the checkout's own, for what someone else has pushed
THEIR_NAME = "the pull request"
_BASE, _OURS, _THEIRS = 1, 2, 3  # the stages of git's index
_MOST_MERGES = 20
_REPLAYED = "conflicts/last"


@dataclass(frozen=True)
class Conflict:
    path: str
    ours: str = ""  # what our side did to the file; empty once git considers it resolved
    theirs: str = ""
    needs_choice: bool = False  # git could write no markers, and nobody has picked a side
    has_markers: bool = False

    @property
    def is_open(self) -> bool:
        return self.needs_choice or self.has_markers


@dataclass(frozen=True)
class _Merge:
    tree: str  # as git left it, markers and all
    ours: str
    theirs: str


def paths(checkout: Checkout) -> list[str]:
    return [storable(path) for path in _stages(checkout)]


def current(checkout: Checkout, work: Changes | None = None) -> list[Conflict]:
    """The unmerged files. With `work`, also files that have markers but are marked resolved."""
    stages = _stages(checkout)
    unchosen = _unchosen(checkout, stages)
    marked = files_with_markers(checkout, work) if work else []
    found = [
        Conflict(
            storable(path),
            _describe_side(sides, _OURS),
            _describe_side(sides, _THEIRS),
            path in unchosen,
            path in marked,
        )
        for path, sides in stages.items()
    ]
    return found + [Conflict(path, has_markers=True) for path in marked if path not in stages]


def require_resolved(checkout: Checkout, work: Changes) -> None:
    if marked := files_with_markers(checkout, work):
        raise Refusal("conflict_markers", f"The changes add conflict markers to {listing(marked)}.")
    require_choices(checkout)


def require_choices(checkout: Checkout) -> None:
    if unchosen := [each for each in current(checkout) if each.needs_choice]:
        files = listing([f"{each.path} ({describe(checkout, each)})" for each in unchosen])
        raise Refusal(
            "conflict_unresolved",
            f"These conflicts need a choice, or one side would be dropped: {files}. Choose in the "
            "Diff tab, or with `git add` or `git rm`.",
        )


def source_name(checkout: Checkout) -> str:
    """What the sync that is under way brings in."""
    theirs = repository.resolve(checkout.folder, snapshots.ref(checkout, THEIR_HEAD))
    return THEIR_NAME if theirs in snapshots.merge_heads(checkout) else checkout.base_branch


def describe(checkout: Checkout, conflict: Conflict) -> str:
    return f"this task {conflict.ours}, and {source_name(checkout)} {conflict.theirs}"


def choose(checkout: Checkout, path: str, side: str) -> None:
    """Resolve a conflict with the whole file as the `task` or the `base` has it."""
    checkouts.verify(checkout)
    stages = _stages(checkout)
    if not (exact := next((each for each in stages if storable(each) == path), None)):
        raise NotFound("not_found", f"{path} has no conflict now.")
    sides, folder = stages[exact], checkout.folder
    entry = sides.get(_OURS if side == "task" else _THEIRS, next(iter(sides.values())).removed)
    if entry and re.search(r"~(HEAD|[0-9a-f]{40,})$", exact):  # git's name for a displaced file
        raise Refusal(
            "conflict_unresolved",
            f"A folder has taken the place of {path.rpartition('~')[0]}. To keep that file, "
            "ask the agent to move one of the two.",
        )
    checkout.advance_epoch()
    undo = checkpoints.take(checkout, "Before choosing a side")
    if entry.is_blob:
        trees.write_files(folder, {exact: entry})
    elif folders.is_file_or_link(folder / exact):
        (folder / exact).unlink()
    trees.stage(folder, {exact: entry})
    troubles = submodules.update(folder, checkout.project.folder, [exact])
    whose = "this task" if side == "task" else source_name(checkout)
    news = "\n".join([f"{path} is now as {whose} has it.", *troubles])
    checkout.notify(news, undo=undo, for_agent=True)


def record_restack_conflicts(
    checkout: Checkout, tree: str, ours: str, theirs: str, conflicting: list[str]
) -> None:
    """Record a restack's conflicts. It put `tree` in the worktree without a git merge."""
    folder = checkout.folder
    snapshots.keep_commit(
        checkout, _REPLAYED, commits.internal(folder, tree, [ours, theirs], "Replayed")
    )
    sides = trees.differences(folder, ours, theirs)
    from_ours, from_theirs = (trees.differences(folder, side, tree) for side in (ours, theirs))
    marked = from_ours.keys() & from_theirs.keys()
    lines = []
    for path in sides.keys() & set(conflicting) - marked:
        own, other = sides[path].old, sides[path].new
        # The base stage is a placeholder: readers only ask whether it exists.
        stages = {_BASE: own or other, _OURS: own, _THEIRS: other}
        lines += [f"{own.removed}\t{path}"]
        lines += [f"{entry} {stage}\t{path}" for stage, entry in stages.items() if entry]
    git.run(folder, "update-index", "-z", "--index-info", stdin=git.nul_separated(lines))


def files_with_markers(checkout: Checkout, work: Changes) -> list[str]:
    folder = checkout.project.folder
    blobs = [side.blob for file in work.files for side in (file.old, file.new) if side.blob]
    size_of = repository.sizes(folder, blobs)
    huge = [
        f":(exclude,literal){side.path}"
        for file in work.files
        for side in (file.old, file.new)
        if size_of.get(side.blob, 0) > CHECKPOINT_FILE_BYTES
    ]
    suspects = changes.between(
        folder, work.base, work.tree, "--text", f"-G{markers.SUSPECT}", within=huge
    )
    merges = list(_merges(checkout, work.head)) if suspects else []
    marked = []
    for file in (each for each in suspects if each.new.blob):
        old, new = _content(folder, file.old.blob), _content(folder, file.new.blob)
        trees_of_merges = ((each.tree, each.ours, each.theirs) for each in merges)
        versions = (
            [_content(folder, f"{t}:{file.path}") for t in three] for three in trees_of_merges
        )
        if markers.adds_outer_markers(old, new) or any(
            markers.keeps_markers(file.path, new, merged, [old, *sides])
            for merged, *sides in versions
        ):
            marked.append(file.path)
    return marked


def _content(folder: Path, name: str) -> bytes:
    if not name or not (blob := repository.resolve(folder, name)):
        return b""
    return git.run(folder, "cat-file", "-p", blob, most_bytes=CHECKPOINT_FILE_BYTES).data


def _merges(checkout: Checkout, head: str) -> Iterator[_Merge]:
    """Unfinished or unlanded merges and rebases that had conflicts, whoever made them."""
    yield from _unfinished(checkout)
    asked = (f"--max-count={_MOST_MERGES}", "--merges", "--parents", head, "--not")
    merges = git.run(
        checkout.folder, "rev-list", *asked, *bases.read_base(checkout).tips, "--"
    ).text.splitlines()
    for ours, theirs in [*(line.split()[1:3] for line in merges), *_rebases(checkout)]:
        tree, conflicting = _merged(checkout.folder, ours, theirs)
        if conflicting:
            yield _Merge(tree, ours, theirs)


def _rebases(checkout: Checkout) -> list[list[str]]:
    """The branch's recent rebases, from its reflog: the tip before each, and its new base."""
    ref = repository.branch_ref(checkout.branch)
    steps = repository.log(checkout.folder, "%H %gs", "--walk-reflogs", ref).text
    found = re.findall(r"\(finish\): \S+ onto (\w+)\n(?=(\w+) )", steps)
    return [[before, onto] for onto, before in found[:_MOST_MERGES]]


_merged = lru_cache(maxsize=64)(repository.merged_tree)


def _unfinished(checkout: Checkout) -> Iterator[_Merge]:
    for incoming in snapshots.merge_heads(checkout)[:1]:
        yield _Merge(repository.merged_tree(checkout.folder, "HEAD", incoming)[0], "HEAD", incoming)
    if replayed := repository.resolve(checkout.folder, snapshots.ref(checkout, _REPLAYED)):
        yield _Merge(f"{replayed}^{{tree}}", f"{replayed}^1", f"{replayed}^2")


def _stages(checkout: Checkout) -> dict[str, dict[int, TreeEntry]]:
    found: dict[str, dict[int, TreeEntry]] = {}
    for each in trees.staged(checkout.folder, "--unmerged"):
        found.setdefault(each.path, {})[each.stage] = each.entry
    return found


def _describe_side(sides: Mapping[int, TreeEntry], stage: int) -> str:
    if stage not in sides:
        return "deleted or moved it" if _BASE in sides else "does not have it"
    return "changed it" if _BASE in sides else "added it"


def _unchosen(checkout: Checkout, stages: Mapping[str, Mapping[int, TreeEntry]]) -> set[str]:
    """Conflicts where git could write no markers and kept one side, still unedited since."""
    if not stages or not (merge := next(_unfinished(checkout), None)):
        return set()
    folder = checkout.folder
    with snapshots.snapshot_files(checkout, SnapshotPurpose.READ) as now:
        touched = trees.differences(folder, merge.tree, now.tree, now.index)
    # A file with markers differs from both sides.
    from_ours, from_theirs = (
        trees.differences(folder, side, merge.tree) for side in (merge.ours, merge.theirs)
    )

    def is_one_side(path: str) -> bool:
        if path not in from_ours or path not in from_theirs:
            return True
        return (
            from_ours[path].new in stages[path].values() or len(stages[path].keys() - {_BASE}) < 2
        )

    return {path for path in stages if path not in touched and is_one_side(path)}
