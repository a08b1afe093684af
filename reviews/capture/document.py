"""Reads a Markdown file's exact bytes, though other processes may be writing it."""

import hashlib
import os
import stat
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core.errors import NotFound, Refusal, Unprocessable
from reviews.capture import marker
from reviews.models import Artifact, Kind
from tasks.models import Task

MOST_BYTES = 2**20
_SUFFIXES = (".md", ".markdown")


@dataclass(frozen=True)
class Reading:
    resolved_path: str
    identity: tuple[int, int]
    content: bytes

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


def relative_path(task: Task, path: str) -> str:
    top = task.checkout.folder
    asked = top / path
    return str(asked.relative_to(top)) if asked.is_relative_to(top) else path


def capture(task: Task, path: str) -> Artifact:
    """Return an unsaved artifact. The file is read twice, to detect a write in progress."""
    path = relative_path(task, path)
    first = read(task, path)
    if read(task, path) != first:
        raise Refusal("source_changed", "The document changed as it was read.", retryable=True)
    try:
        first.content.decode()
    except UnicodeDecodeError as error:
        raise Unprocessable(
            "invalid_utf8", f"The document is not UTF-8, at byte {error.start}."
        ) from None
    return Artifact(
        kind=Kind.DOCUMENT,
        repository=marker.mark_repository(task.project),
        project=task.project,
        path=path,
        resolved_path=first.resolved_path,
        sha256=first.sha256,
        content=first.content,
    )


def read(task: Task, path: str) -> Reading:
    top = task.checkout.folder.resolve()
    file = _resolve(top, path)
    try:
        # Without O_NONBLOCK, opening a named pipe would wait for ever.
        with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as handle:
            opened = os.fstat(handle.fileno())
            if not stat.S_ISREG(opened.st_mode):
                raise FileNotFoundError
            content = handle.read(MOST_BYTES + 1)
        is_same = os.path.samestat(opened, _resolve(top, path).stat())
    except OSError:
        raise NotFound("document_not_found", "The worktree has no such file.") from None
    if not is_same:
        raise Refusal("source_changed", "The document was replaced as it was read.", retryable=True)
    if len(content) > MOST_BYTES:
        raise Unprocessable("document_too_large", "A document can be at most 1 MiB.")
    return Reading(str(file.relative_to(top)), (opened.st_dev, opened.st_ino), content)


def _resolve(top: Path, path: str) -> Path:
    file = Path(os.path.realpath(top / path))
    if Path(path).is_absolute() or not file.is_relative_to(top):
        raise Unprocessable("outside_worktree", "A document must be inside the task's worktree.")
    if not all(name.lower().endswith(_SUFFIXES) for name in (path, file.name)):
        raise Unprocessable("not_markdown", "A document must be a .md or .markdown file.")
    return file
