"""Reads a pinned artifact. Nothing here looks at the task's branch or worktree."""

import tempfile
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from orchestrator.core import commits, git
from reviews.models import Artifact
from tasks.worktrees import changes
from tasks.worktrees.changes import Changes, FileChange, Side

MOST_BYTES = 2 * 2**20
MOST_PATHS = 1000


@dataclass(frozen=True)
class Preview:
    files: list[FileChange]
    diff: str
    limit: str  # the one that cut it short, if any


def read(folder: Path, artifact: Artifact) -> Preview:
    """A code artifact's diff as one patch."""
    files = changes.between(folder, artifact.base, artifact.head)
    shown, limit = files[:MOST_PATHS], "path_limit" if files[MOST_PATHS:] else ""
    paths = {f":(literal){side.path}" for file in shown for side in (file.old, file.new)}
    with tempfile.NamedTemporaryFile() as patch:
        options = ("-p", "--find-renames", f"--output={patch.name}", artifact.base, artifact.head)
        git.run(folder, "diff-tree", *options, "--", *(paths if limit else ()))
        text = patch.read(MOST_BYTES + 1)
    if len(text) > MOST_BYTES:
        text, limit = text[: text.rfind(b"\n", 0, MOST_BYTES) + 1], "size_limit"
    return Preview(shown, text.decode(errors="replace"), limit)


def listed(folder: Path, artifact: Artifact, since: Artifact | None = None) -> Changes:
    """Every file, however many. `since` leaves only what changed after that earlier revision."""
    if not artifact.is_code:
        return _document(folder, artifact, since)
    start = _replayed(folder, since.base, since.head, artifact.base) if since else artifact.base
    return Changes(
        start, artifact.tree, artifact.head, changes.between(folder, start, artifact.head)
    )


@lru_cache(maxsize=32)
def _replayed(folder: Path, old_base: str, old_head: str, new_base: str) -> str:
    """The earlier change on the later base, so that the base's own movement cancels out."""
    return (
        old_head
        if old_base == new_base
        else commits.replayed(folder, old_base, old_head, new_base)[0]
    )


def _document(folder: Path, artifact: Artifact, since: Artifact | None) -> Changes:
    """As blobs, which the diff's own views page through and take comments on."""
    old, new = (_side(folder, artifact.path, each) for each in (since, artifact))
    counts = (0, len(artifact.text.splitlines()))
    if since and old != new:
        found = git.run(folder, "diff", "--numstat", old.blob, new.blob).text.split()
        counts = (int(found[1]), int(found[0])) if found[0].isdigit() else counts
    file = FileChange("modified", old, new, additions=counts[1], deletions=counts[0])
    return Changes("", "", "", [] if old == new else [file])


def _side(folder: Path, path: str, artifact: Artifact | None) -> Side:
    if artifact is None:
        return Side(path, "100644", "")
    options = ("-w", "--no-filters", "--stdin")
    return Side(path, "100644", git.run(folder, "hash-object", *options, stdin=artifact.text).text)
