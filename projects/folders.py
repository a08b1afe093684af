"""Lists folders on the server, for picking a repository."""

import os
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core.errors import BadInput

MOST_FOLDERS = 500


@dataclass(frozen=True)
class Folder:
    path: Path

    @property
    def is_repository(self) -> bool:
        return os.path.exists(self.path / ".git")  # noqa: PTH110 - Path.exists raises if unreadable


@dataclass(frozen=True)
class Listing:
    folder: Folder
    children: list[Folder]
    left_out: int


def browse(path: Path) -> Listing:
    """The folders in `path`, or in its nearest parent that exists."""
    try:
        folder = next(each for each in (path, *path.parents) if each.is_dir())
        with os.scandir(folder) as entries:
            names = [entry.name for entry in entries if entry.is_dir()]
    except OSError as error:
        raise BadInput("unreadable_folder", f"Cannot read {path}: {error.strerror}.") from error
    shown = sorted(
        (n for n in names if n.isprintable() and not n.startswith(".")), key=str.casefold
    )
    children = [Folder(folder / name) for name in shown[:MOST_FOLDERS]]
    return Listing(Folder(folder), children, len(shown) - len(children))
