"""Reads a pinned artifact. Nothing here looks at the task's branch or worktree."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from orchestrator.core import commits, git, repository
from reviews.models import Artifact
from worktrees import changes
from worktrees.changes import Changes, FileChange, Side

MOST_BYTES = 2 * 2**20
MOST_PATHS = 1000
_MOST_COMPARED_BYTES = 32 * 2**20  # git treats a larger file as binary, and does not load it


@dataclass(frozen=True)
class Preview:
    files: list[FileChange]
    diff: str
    limit: str  # "path_limit" or "size_limit" if the preview is truncated, or else empty


def read(folder: Path, artifact: Artifact) -> Preview:
    """A code artifact's diff as one patch."""
    files = changes.between(folder, artifact.base, artifact.head)
    shown, limit = files[:MOST_PATHS], "path_limit" if files[MOST_PATHS:] else ""
    paths = {f":(literal){side.path}" for file in shown for side in (file.old, file.new)}
    patch = git.run(
        folder,
        *("diff-tree", "-p", "--find-renames", artifact.base, artifact.head),
        *("--", *(paths if limit else ())),
        config={"core.bigFileThreshold": str(_MOST_COMPARED_BYTES)},
        most_bytes=MOST_BYTES,
    )
    text = patch.data[: patch.data.rfind(b"\n") + 1] if patch.is_truncated else patch.data
    if patch.is_truncated or _has_uncompared_text(folder, shown):
        limit = "size_limit"
    return Preview(shown, text.decode(errors="replace"), limit)


def _has_uncompared_text(folder: Path, files: list[FileChange]) -> bool:
    changed = (file for file in files if file.old.blob != file.new.blob)
    blobs = [side.blob for file in changed for side in (file.old, file.new) if side.blob]
    return any(
        b"\0" not in git.run(folder, "cat-file", "blob", blob, most_bytes=8000).data
        for blob, size in repository.sizes(folder, blobs).items()
        if size > _MOST_COMPARED_BYTES
    )


def listed(folder: Path, artifact: Artifact, since: Artifact | None = None) -> Changes:
    """All changed files, with no limit. With `since`, only what changed after that revision."""
    if not artifact.is_code:
        return _document(folder, artifact, since)
    start = _replayed(folder, since.base, since.head, artifact.base) if since else artifact.base
    return Changes(
        start, artifact.tree, artifact.head, changes.between(folder, start, artifact.head)
    )


@lru_cache(maxsize=32)
def _replayed(folder: Path, old_base: str, old_head: str, new_base: str) -> str:
    """Replay the earlier change on the new base, so that the base's own changes cancel out."""
    if old_base == new_base:
        return old_head
    return commits.replayed(folder, old_base, old_head, new_base)[0]


def _document(folder: Path, artifact: Artifact, since: Artifact | None) -> Changes:
    """Store the document as a git blob, so that the diff views can page it and take comments."""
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
