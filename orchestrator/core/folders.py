import os
import shutil
import subprocess
from pathlib import Path


def remove(folder: Path) -> None:
    """Remove a folder of ours, if it is there. A link is removed, and never followed."""
    if folder.is_symlink():
        folder.unlink()
    elif folder.is_dir():
        # Package caches, such as Go's, make their folders read-only.
        for parent, names, _ in os.walk(folder):
            for child in (Path(parent, name) for name in names):
                if not child.is_symlink() and not os.access(child, os.R_OK | os.W_OK | os.X_OK):
                    child.chmod(0o700)
        shutil.rmtree(folder)


def is_file_or_link(path: Path) -> bool:
    """Whether git would store the path as a blob. Any link counts, whatever it points to."""
    return path.is_symlink() or path.is_file()


def files_at(folder: Path, path: str) -> list[str]:
    """The files in the way of writing `path`: itself, those under it, or one at a parent's path."""
    for parent in reversed(Path(path).parents[:-1]):
        if is_file_or_link(folder / parent):
            return [str(parent)]
    if (folder / path).is_dir() and not (folder / path).is_symlink():
        walked = os.walk(folder / path)
        inside = (Path(top, name) for top, inner, names in walked for name in inner + names)
        return [
            str(each.relative_to(folder))
            for each in inside
            if each.is_symlink() or not each.is_dir()
        ]
    return [path] if os.path.lexists(folder / path) else []


def has_exactly(folder: Path, path: str) -> bool:
    """Whether `path` is there under that very spelling, even on a disk that ignores case."""
    for name in Path(path).parts:
        if name not in (each.name for each in folder.iterdir()):
            return False
        folder /= name
    return True


def copy(source: Path, destination: Path) -> None:
    """Copy a folder, keeping links as links. Sockets, pipes and devices are left out."""

    def special(parent: str, names: list[str]) -> list[str]:
        files = (Path(parent, name) for name in names)
        return [
            each.name
            for each in files
            if not (each.is_symlink() or each.is_dir() or each.is_file())
        ]

    shutil.copytree(source, destination, symlinks=True, ignore=special, dirs_exist_ok=True)


def size(folder: Path) -> int:
    """The folder's disk usage, in bytes."""
    listed = subprocess.run(["du", "-sk", folder], capture_output=True, timeout=300).stdout
    return 1024 * int(listed.split()[0]) if listed else 0
