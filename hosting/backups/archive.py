"""The archive: a tar.gz whose manifest has a digest of each of its other files."""

import json
import os
import sys
import zlib
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from orchestrator.core.errors import Refusal
from worktrees.preparation import digest

if TYPE_CHECKING or sys.version_info >= (3, 11, 4):
    import tarfile
else:
    from backports import tarfile  # Debian 12's Python has no extraction filters

FORMAT = 2
DATABASE = "orchestrator.sqlite3"
FOLDERS = ("uploads", "trash")
_MANIFEST = "manifest.json"


@dataclass
class SavedRepository:
    project: int
    path: str
    base_branch: str
    marker: str
    object_format: str
    # The commit that holds each task's uncommitted work, by the task's id.
    snapshots: dict[str, str] = field(default_factory=dict)
    # By the task's id and then by path, the commit that holds the work inside each submodule.
    submodules: dict[str, dict[str, str]] = field(default_factory=dict)
    is_reftable: bool = False
    filters: list[str] = field(default_factory=list)

    @property
    def large_files(self) -> str:
        return f"lfs/{self.project}"

    @property
    def bundle(self) -> str:
        return f"bundles/{self.project}.bundle"


@dataclass
class Manifest:
    home: str
    repositories: list[SavedRepository]


def _digests(folder: Path) -> dict[str, str]:
    # os.walk lists a link to a folder under folders, or under files if it is dangling. Take both.
    found = (Path(top, name) for top, inner, names in os.walk(folder) for name in inner + names)
    files = (each for each in found if each.is_symlink() or each.is_file())
    return {
        str(file.relative_to(folder)): str(file.readlink()) if file.is_symlink() else digest(file)
        for file in files
        if file != folder / _MANIFEST
    }


def pack(folder: Path, manifest: Manifest, file: Path) -> None:
    whole = {"format": FORMAT, **asdict(manifest), "digests": _digests(folder)}
    (folder / _MANIFEST).write_text(json.dumps(whole, indent=1))
    with file.open("wb") as output:
        with tarfile.open(fileobj=output, mode="w:gz", compresslevel=3) as tar:
            tar.add(folder, ".")
        output.flush()
        os.fsync(output.fileno())


def unpack(file: Path, folder: Path) -> Manifest:
    try:
        with tarfile.open(file, "r:gz") as tar:
            tar.extractall(folder, filter="tar")  # a trashed worktree's links may lead anywhere
        whole = json.loads((folder / _MANIFEST).read_text())
        if whole["format"] > FORMAT:
            message = "This archive was written by a newer Orchestrator. Upgrade this one first."
            raise Refusal("newer_archive", message)
        if whole["digests"] != _digests(folder):
            raise ValueError("its files do not match its manifest")
        return Manifest(whole["home"], [SavedRepository(**each) for each in whole["repositories"]])
    except (OSError, EOFError, ValueError, KeyError, tarfile.TarError, zlib.error) as error:
        message = f"{file} could not be read as a backup, and nothing was restored: {error}"
        raise Refusal("bad_archive", message) from error
