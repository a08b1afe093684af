"""Reads and saves a worktree's text files for the person."""

import codecs
import hashlib
import re
import shutil
import tempfile
from collections import defaultdict, deque
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core import git, images
from orchestrator.core.errors import BadInput, NotFound, Refusal
from worktrees import checkouts, checkpoints
from worktrees.models import Checkout

MOST_BYTES = 2 * 2**20
MOST_LISTED = 5000
_MOST_IMAGE_BYTES = 20 * 2**20


@dataclass(frozen=True)
class TextFile:
    path: str
    content: bytes

    @property
    def version(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def text(self) -> str:
        return self.content.decode("utf-8-sig")

    @property
    def is_markdown(self) -> bool:
        return self.path.lower().endswith((".md", ".markdown"))


def paths(checkout: Checkout) -> list[str]:
    require_worktree(checkout)
    listed = git.run(
        checkout.folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard"
    ).fields
    return sorted({*listed, *checkout.copied_files})[:MOST_LISTED]


def read(checkout: Checkout, path: str) -> TextFile:
    file = _locate(checkout, path)
    if file.stat().st_size > MOST_BYTES:
        raise BadInput(
            "too_large", f"{path} is over {MOST_BYTES // 2**20} MB. Open it in your editor."
        )
    found = TextFile(path, file.read_bytes())
    try:
        if "\0" not in found.text:
            return found
    except UnicodeDecodeError:
        pass
    raise BadInput("not_text", f"{path} is not UTF-8 text, so it cannot be edited here.")


def read_image(checkout: Checkout, path: str) -> tuple[bytes, str]:
    """Its content and media type."""
    file = _locate(checkout, path)
    if file.stat().st_size > _MOST_IMAGE_BYTES or not (media_type := images.media_type(file)):
        raise BadInput("not_an_image", f"{path} is not an image that can be shown here.")
    return file.read_bytes(), media_type


def save(
    checkout: Checkout, path: str, text: str, version: str, *, overwrite: bool = False
) -> None:
    """`version` is the digest of the file as the person opened it, to detect later changes."""
    current, file = read(checkout, path), _locate(checkout, path)
    if len(content := _encode_like(current, text)) > MOST_BYTES:
        message = f"Your text is over {MOST_BYTES // 2**20} MB, and is not saved. Use your editor."
        raise BadInput("too_large", message)
    if current.version != version:
        if not overwrite:
            raise Refusal(
                "stale_file", f"{path} has changed since you opened it. Your text is not saved."
            )
        checkpoints.take(checkout, "Before overwriting a file")
    with tempfile.NamedTemporaryFile(dir=checkout.folder.parent, delete=False) as draft:
        draft.write(content)
    shutil.copymode(file, draft.name)
    Path(draft.name).replace(file)
    checkout.notify(f"{path} was edited by hand.", for_agent=True)
    checkout.announce()


def _encode_like(original: TextFile, text: str) -> bytes:
    """Encode `text` with the original's BOM and line endings, which a browser rewrites."""
    pieces = re.split("(\r\n|\n|\r)", original.text)
    old_lines, old_endings = pieces[:-1:2], pieces[1::2]
    *lines, last = re.split("\r\n|\n|\r", text)
    usual = max(("\n", "\r\n", "\r"), key=old_endings.count)
    own: dict[str, deque[str]] = defaultdict(deque)
    for line, ending in zip(old_lines, old_endings, strict=True):
        own[line].append(ending)
    endings = [own[line].popleft() if own[line] else usual for line in lines]
    body = "".join(line + ending for line, ending in zip(lines, endings, strict=True)) + last
    return codecs.BOM_UTF8 * original.content.startswith(codecs.BOM_UTF8) + body.encode()


def require_worktree(checkout: Checkout) -> None:
    if not checkout.is_on_disk:
        raise Refusal("no_worktree", "This task has no worktree now. Its next message makes one.")
    checkouts.verify(checkout)


def _locate(checkout: Checkout, path: str) -> Path:
    require_worktree(checkout)
    top = checkout.folder.resolve()
    try:
        file = (top / path).resolve()
        is_file = file.is_file()
    except (OSError, RuntimeError):
        raise NotFound("not_found", f"The worktree has no file {path}.") from None
    if not file.is_relative_to(top) or ".git" in (
        part.lower() for part in file.relative_to(top).parts
    ):
        raise BadInput("outside_worktree", f"{path} is not one of the worktree's own files.")
    if not is_file:
        raise NotFound("not_found", f"The worktree has no file {path}.")
    return file
