"""The changed lines of every file in a diff, without context, from one git call."""

import hashlib
import re
from collections import defaultdict
from functools import lru_cache
from pathlib import Path

from orchestrator.core import git
from worktrees.changes import Changes, FileChange
from worktrees.staging import READ_FILE_BYTES

MOST_BYTES = 16 * 2**20
_BLOBS = re.compile(rb"^index (\w+)\.\.(\w+)", re.MULTILINE)
_HUNK_HEADING = re.compile(rb"^@@ .*", re.MULTILINE)

Blobs = tuple[str, str]


def blobs_of(file: FileChange) -> Blobs:
    return file.old.blob, file.new.blob


@lru_cache(maxsize=1)  # a page asks several things of one diff
def read(folder: Path, old: str, new: str) -> dict[Blobs, bytes]:
    """Each text file's hunks. Large files are left out, as are those past `MOST_BYTES` in all."""
    options = ("-r", "-p", "-U0", "--full-index", "--find-renames", "--no-textconv")
    config = {"core.bigFileThreshold": str(READ_FILE_BYTES)}
    output = git.run(folder, "diff-tree", *options, old, new, config=config, most_bytes=MOST_BYTES)
    patches = output.data.removesuffix(b"\n").split(b"\ndiff --git ")
    found = {}
    for patch in patches[:-1] if output.is_truncated else patches:
        header, mark, hunks = patch.partition(b"\n@@ ")
        if hunks and (blobs := _BLOBS.search(header)):
            before, after = (each.decode() if each.strip(b"0") else "" for each in blobs.groups())
            found[before, after] = mark + hunks
    return found


def mentioning(folder: Path, work: Changes, text: str) -> set[str]:
    """The paths of the files whose changed lines hold `text`, in any case."""
    hunks = read(folder, work.base, work.readable_tree)
    lines = {blobs: _HUNK_HEADING.sub(b"", each) for blobs, each in hunks.items()}
    return {
        file.path
        for file in work.files
        if text.casefold() in lines.get(blobs_of(file), b"").decode(errors="replace").casefold()
    }


def repeats(folder: Path, work: Changes) -> list[list[FileChange]]:
    """Groups of files whose whole change is the same edit, byte for byte."""
    shapes = {(file.status, file.additions, file.deletions) for file in work.files}
    if len(shapes) == len(work.files):
        return []
    digests, groups = _digests(folder, work.base, work.readable_tree), defaultdict(list)
    for file in work.files:
        if file.status != "renamed" and (digest := digests.get(blobs_of(file))):
            groups[digest, file.old.mode, file.new.mode].append(file)
    return [group for group in groups.values() if group[1:]]


@lru_cache(maxsize=8)
def _digests(folder: Path, old: str, new: str) -> dict[Blobs, bytes]:
    return {
        blobs: hashlib.sha256(_HUNK_HEADING.sub(b"@@", hunks)).digest()
        for blobs, hunks in read(folder, old, new).items()
    }
