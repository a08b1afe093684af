"""One file's diff, read from its two blobs, so that it cannot change while it is being read."""

from dataclasses import dataclass
from pathlib import Path

from django.utils.html import escape
from django.utils.safestring import SafeString

from orchestrator.core import git, highlight, patches, repository

PAGE_LINES = 500


@dataclass(frozen=True)
class Row:
    line: patches.Line
    html: SafeString


@dataclass(frozen=True)
class Page:
    rows: list[Row]
    next_start: int | None = None
    is_binary: bool = False


def page(folder: Path, path: str, old_blob: str, new_blob: str, start: int = 0) -> Page:
    contents = [
        repository.read_blob(folder, blob) if blob else b"" for blob in (old_blob, new_blob)
    ]
    if any(b"\0" in content[:8000] for content in contents):  # git's own test
        return Page([], is_binary=True)
    old, new = (content.decode(errors="replace") for content in contents)
    if old_blob and new_blob:
        patch = _patch(folder, old_blob, new_blob)
    else:
        patch = patches.whole_file(new, "+") + patches.whole_file(old, "-")
    lines = list(patches.parse(patch))
    lexer = highlight.for_path(path)
    old_html, new_html = highlight.lines(old, lexer), highlight.lines(new, lexer)

    def html(line: patches.Line) -> SafeString:
        if line.new:
            return new_html[line.new - 1]
        return old_html[line.old - 1] if line.old else escape(line.text)

    end = start + PAGE_LINES
    return Page(
        [Row(line, html(line)) for line in lines[start:end]], end if end < len(lines) else None
    )


def _patch(folder: Path, old_blob: str, new_blob: str) -> str:
    options = ("--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=3")
    _, marker, hunks = git.run(folder, "diff", *options, old_blob, new_blob).text.partition("\n@@")
    return marker[1:] + hunks
