"""A diff's files as its panel lists them: filtered, a page at a time, and as a tree."""

import hashlib
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

from tasks.models import Task
from tasks.worktrees.changes import Changes, FileChange

PAGE_FILES = 50


@dataclass(frozen=True)
class Entry:
    file: FileChange
    page: int
    is_viewed: bool

    @property
    def key(self) -> str:
        return key_of(self.file.path)

    @property
    def name(self) -> str:
        return PurePosixPath(self.file.path).name


@dataclass(frozen=True)
class Folder:
    name: str
    folders: list["Folder"]
    entries: list[Entry]


def key_of(path: str) -> str:
    return hashlib.sha256(path.encode()).hexdigest()[:12]


def entries(files: list[FileChange], search: str, viewed: Mapping[str, str]) -> list[Entry]:
    wanted = search.casefold().split()
    matching = (file for file in files if all(word in file.path.casefold() for word in wanted))
    return [
        Entry(file, 1 + index // PAGE_FILES, viewed.get(file.path) == file.new.object_id)
        for index, file in enumerate(matching)
    ]


def tree(listed: list[Entry], name: str = "", depth: int = 0) -> Folder:
    """A folder that holds only one folder shares its row with it."""
    own: list[Entry] = []
    below: dict[str, list[Entry]] = defaultdict(list)
    for entry in listed:
        parts = entry.file.path.split("/")
        (below[parts[depth]] if parts[depth + 1 :] else own).append(entry)
    folders = [tree(inside, child, depth + 1) for child, inside in below.items()]
    if name and not own and len(folders) == 1:
        return replace(folders[0], name=f"{name}/{folders[0].name}")
    return Folder(name, folders, own)


def for_panel(task: Task, work: Changes, view: dict[str, Any]) -> dict[str, Any]:
    listed = entries(work.files, view["q"], dict(task.viewed_files.values_list("path", "blob")))
    pages = listed[-1].page if listed else 1
    page = min(view["page"] or 1, pages)
    return {
        "changes": work,
        "matching": len(listed),
        "entries": [entry for entry in listed if entry.page == page],
        "page": page,
        "pages": pages,
        "tree": tree(listed) if view["tree"] else None,
    }
