"""A diff's files as its panel lists them: filtered, a page at a time, and as a tree."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, chain, groupby, islice
from pathlib import Path, PurePosixPath
from typing import Any

from orchestrator.core import repository
from worktrees import changes
from worktrees.changes import Changes, FileChange
from worktrees.diffs import edits, file_kinds, moves
from worktrees.models import Checkout

PAGE_FILES = 50
DEEPEST_FOLDER = 30  # files further down are listed in the folder at this depth
_RENDERED = {".md": "markdown", ".markdown": "markdown", ".svg": "svg"}
_FIRST_FILES = 3
_FIRST_LINES = 120
_FIRST_BYTES = 20_000  # highlighting time depends on the whole file's size


@dataclass(frozen=True)
class ListedFile:
    file: FileChange
    page: int
    is_viewed: bool
    lines: str = ""  # the diff as HTML, or empty if the page fetches it later
    repeats: tuple[FileChange, ...] = ()  # the other files whose whole change is the same edit
    moved: str = ""  # the spans of its lines that moved to or from another file

    @cached_property
    def is_generated(self) -> bool:
        kinds = (file_kinds.LOCK_FILES, file_kinds.GENERATED)
        return any(kind.match_file(self.file.path) for kind in kinds)

    @property
    def rendered_as(self) -> str:
        suffix = PurePosixPath(self.file.path).suffix.lower()
        return _RENDERED.get(suffix, "") if self.file.new.blob else ""

    @property
    def versions(self) -> list[tuple[str, str]]:
        both = (("Before", self.file.old.blob), ("After", self.file.new.blob))
        return [(name, blob) for name, blob in both if blob]

    @property
    def is_folded(self) -> bool:
        return self.is_viewed or self.is_generated

    @property
    def repeated_blobs(self) -> str:
        return json.dumps({each.path: each.new.object_id for each in self.repeats})

    @cached_property
    def key(self) -> str:
        return key_of(self.file.path)

    @property
    def name(self) -> str:
        return PurePosixPath(self.file.path).name


@dataclass(frozen=True)
class Folder:
    name: str
    folders: list["Folder"]
    entries: list[ListedFile]


def key_of(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:12]


def entries(
    files: list[FileChange],
    search: str,
    viewed: Mapping[str, str],
    repeats: Iterable[list[FileChange]] = (),
    mentions: Container[str] = (),
) -> list[ListedFile]:
    """The files of each group in `repeats` share one entry, or two if only some are viewed."""
    wanted = search.casefold().split()

    def is_viewed(file: FileChange) -> bool:
        return viewed.get(file.path) == file.new.object_id

    runs = (run for group in repeats for _, run in groupby(sorted(group, key=is_viewed), is_viewed))
    others = {first.path: tuple(rest) for first, *rest in runs}
    folded = {file.path for rest in others.values() for file in rest}
    listed: list[ListedFile] = []
    for file in files:
        is_match = file.path in mentions or all(word in file.path.casefold() for word in wanted)
        if is_match and file.path not in folded:
            page, same = 1 + len(listed) // PAGE_FILES, others.get(file.path, ())
            listed.append(ListedFile(file, page, is_viewed(file), repeats=same))
    return listed


def tree(listed: list[ListedFile], name: str = "", depth: int = 0) -> Folder:
    """A folder that holds only one folder shares its row with it."""
    own: list[ListedFile] = []
    below: dict[str, list[ListedFile]] = defaultdict(list)
    for entry in listed:
        parts = entry.file.path.split("/", DEEPEST_FOLDER)
        (below[parts[depth]] if parts[depth + 1 :] else own).append(entry)
    folders = [tree(inside, child, depth + 1) for child, inside in below.items()]
    if name and not own and len(folders) == 1:
        return replace(folders[0], name=f"{name}/{folders[0].name}")
    return Folder(name, folders, own)


def quick_to_show(folder: Path, listed: list[ListedFile]) -> list[ListedFile]:
    """The first unviewed files, as many as are small enough to render along with the list."""
    unfolded = (entry for entry in listed if not entry.is_folded)
    with_lines = (entry for entry in unfolded if entry.file.old.blob != entry.file.new.blob)
    first = list(islice(with_lines, _FIRST_FILES))
    blobs = [[side.blob for side in (each.file.old, each.file.new) if side.blob] for each in first]
    size_of = repository.sizes(folder, list(chain(*blobs)))
    sizes = accumulate(sum(size_of.get(blob, _FIRST_BYTES) for blob in pair) for pair in blobs)
    lines = accumulate(each.file.additions + each.file.deletions for each in first)
    return [
        entry
        for entry, size, count in zip(first, sizes, lines, strict=True)
        if size < _FIRST_BYTES and count <= _FIRST_LINES
    ]


def for_panel(
    checkout: Checkout, work: Changes, view: dict[str, Any], folder: Path | None = None
) -> dict[str, Any]:
    """`folder` is the repository that has `work`, if that is not the checkout's own."""
    folder = folder or checkout.project.folder
    if view["whitespace"]:
        work = changes.ignoring_whitespace(folder, work)
    repeats = [] if view["q"] else edits.repeats(folder, work)  # a search must find every file
    mentions = edits.mentioning(folder, work, view["q"]) if view["q"] else set()
    moved = moves.between_files(folder, work)
    viewed = dict(checkout.viewed_files.values_list("path", "blob"))
    listed = entries(work.files, view["q"], viewed, repeats, mentions)
    pages = listed[-1].page if listed else 1
    page = min(view["page"] or 1, pages)
    return {
        "changes": work,
        "matching": len(listed),
        "entries": [
            replace(entry, moved=moved.get(edits.blobs_of(entry.file), ""))
            for entry in listed
            if entry.page == page
        ],
        "page": page,
        "pages": pages,
        "tree": tree(listed) if view["tree"] else None,
    }
