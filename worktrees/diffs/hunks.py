"""Takes one run of changed lines out of a file's change."""

import io
import os
from itertools import groupby
from pathlib import Path

from orchestrator.core import git, patches
from orchestrator.core.errors import NotFound, Refusal
from worktrees.changes import FileChange
from worktrees.staging import READ_FILE_BYTES

_LFS_POINTER = b"version https://git-lfs"


def without_hunk(folder: Path, file: FileChange, line: int, on_removed_line: bool) -> str:
    """Store the file's new version with the hunk at that line undone, and return its blob."""
    old, new = (_lines(folder, side.blob) for side in (file.old, file.new))
    options = ("--no-color", "--no-ext-diff", "--no-textconv", "--unified=3")
    patch = git.run(folder, "diff", *options, file.old.blob, file.new.blob).data.decode("latin-1")
    rows = (row for row in patches.parse(patch) if row.kind != "note")
    above = 0  # how many of the new version's lines come before the hunk
    for is_change, group in groupby(rows, lambda row: row.kind in ("removed", "added")):
        run = list(group)
        removed, added = ([row.old for row in run if row.old], [row.new for row in run if row.new])
        if is_change and line in (removed if on_removed_line else added):
            new[above : above + len(added)] = [old[number - 1] for number in removed]
            stored = ("-w", "--no-filters", "--stdin")
            return git.run(folder, "hash-object", *stored, stdin=os.fsdecode(b"".join(new))).text
        above = added[-1] if added else above
    raise NotFound("not_found", f"Line {line} of {file.path} is not a changed line.")


def _lines(folder: Path, blob: str) -> list[bytes]:
    found = blob and git.run(folder, "cat-file", "blob", blob, most_bytes=READ_FILE_BYTES)
    if not found or found.is_truncated or found.data.startswith(_LFS_POINTER):
        raise Refusal("no_hunks", "This file's change can be taken back only as a whole.")
    return io.BytesIO(found.data).readlines()
