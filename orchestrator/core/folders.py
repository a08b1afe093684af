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


def size(folder: Path) -> int:
    """In bytes on disk."""
    listed = subprocess.run(["du", "-sk", folder], capture_output=True, timeout=300).stdout
    return 1024 * int(listed.split()[0]) if listed else 0
