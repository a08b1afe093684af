"""One file's diff, read from its two blobs, so that it cannot change while it is being read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, zip_longest
from pathlib import Path

from django.utils.html import escape
from django.utils.safestring import SafeString

from orchestrator.core import git, highlight, images, patches, repository
from orchestrator.core.patches import Line
from tasks.diffs import words

PAGE_LINES = 500
CONTEXT_LINES = 30  # what one click reveals at each end of a gap


@dataclass(frozen=True)
class Gap:
    """Unchanged lines that are not shown: the first one's numbers, and how many."""

    old: int
    new: int
    count: int


@dataclass(frozen=True)
class Row:
    line: Line
    html: SafeString
    gap: Gap | None = None


@dataclass(frozen=True)
class Binary:
    blob: str
    size: int
    is_image: bool


@dataclass(frozen=True)
class FileDiff:
    entries: Sequence[Line | tuple[Gap, str]] = ()
    old: Sequence[highlight.Runs] = ()
    new: Sequence[highlight.Runs] = ()
    binaries: dict[str, Binary] = field(default_factory=dict)  # by "Before" and "After"

    def page(self, start: int) -> list[Row]:
        return self._rows(self.entries[start : start + PAGE_LINES])

    def reveal(self, gap: Gap) -> list[Row]:
        count = max(0, min(gap.count, len(self.new) - gap.new + 1))

        def lines(offsets: range) -> list[Line | tuple[Gap, str]]:
            return [Line("context", "", gap.old + each, gap.new + each) for each in offsets]

        if count <= 2 * CONTEXT_LINES:
            return self._rows(lines(range(count)))
        rest = Gap(gap.old + CONTEXT_LINES, gap.new + CONTEXT_LINES, count - 2 * CONTEXT_LINES)
        return self._rows(
            [*lines(range(CONTEXT_LINES)), (rest, ""), *lines(range(count - CONTEXT_LINES, count))]
        )

    def _rows(self, entries: Sequence[Line | tuple[Gap, str]]) -> list[Row]:
        marks = dict(_changed_words([each for each in entries if isinstance(each, Line)]))
        rows = []
        for entry in entries:
            if not isinstance(entry, Line):
                rows.append(Row(Line("heading", entry[1]), escape(entry[1]), entry[0]))
            elif entry.new or entry.old:
                runs = self.new[entry.new - 1] if entry.new else self.old[(entry.old or 0) - 1]
                rows.append(Row(entry, highlight.paint(runs, marks.get(entry, ()))))
            else:
                rows.append(Row(entry, escape(entry.text)))
        return rows


@lru_cache(maxsize=4)  # the pages of a very large file are asked for one after another
def read(folder: Path, path: str, old_blob: str, new_blob: str) -> FileDiff:
    sides = {"Before": old_blob, "After": new_blob}
    contents = {
        name: repository.read_blob(folder, blob) if blob else b"" for name, blob in sides.items()
    }
    if any(b"\0" in content[:8000] for content in contents.values()):  # git's own test
        found = ((name, sides[name], content) for name, content in contents.items() if sides[name])
        return FileDiff(
            binaries={
                name: Binary(blob, len(data), bool(images.media_type(data)))
                for name, blob, data in found
            }
        )
    old, new = (_decoded(content) for content in contents.values())
    if old_blob and new_blob:
        patch = _patch(folder, old_blob, new_blob)
    else:
        patch = patches.whole_file(new, "+") + patches.whole_file(old, "-")
    lexer, length = highlight.for_path(path), len(new.removesuffix("\n").split("\n")) if new else 0
    return FileDiff(
        list(_with_gaps(patches.parse(patch), length)),
        highlight.lex(old, lexer),
        highlight.lex(new, lexer),
    )


def _patch(folder: Path, old_blob: str, new_blob: str) -> str:
    options = ("--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=3")
    patch = _decoded(git.run(folder, "diff", *options, old_blob, new_blob).data)
    _, marker, hunks = patch.partition("\n@@")
    return marker[1:] + hunks


def _decoded(content: bytes) -> str:
    """With one sign for every odd byte, a change from one to another would not show."""
    return content.decode(errors="backslashreplace")


def _with_gaps(lines: Iterator[Line], length: int) -> Iterator[Line | tuple[Gap, str]]:
    """Each hunk's heading becomes the gap above it, labelled with where in the code it is."""
    old = new = 1
    label = ""
    for line in lines:
        if line.kind == "heading":
            label = line.text.partition(" @@")[2].strip()
            continue
        if skipped := (line.new - new if line.new else (line.old or old) - old):
            yield Gap(old, new, skipped), label
            old, new = old + skipped, new + skipped
        yield line
        old, new = old + bool(line.old), new + bool(line.new)
    if new <= length:
        yield Gap(old, new, length - new + 1), ""


def _changed_words(lines: list[Line]) -> Iterator[tuple[Line, list[words.Span]]]:
    for is_change, group in groupby(lines, lambda line: line.kind != "context"):
        block = list(group) if is_change else []
        removed, added = (
            [line for line in block if line.kind == kind] for kind in ("removed", "added")
        )
        for old, new in zip(removed, added, strict=False):
            yield from zip((old, new), words.changed(old.text, new.text), strict=True)


def side_by_side(rows: list[Row]) -> Iterator[tuple[Row | None, Row | None]]:
    for is_change, group in groupby(
        rows, lambda row: row.line.kind in ("removed", "added", "note")
    ):
        if not is_change:
            yield from ((row, row) for row in group)
            continue
        left: list[Row] = []
        right: list[Row] = []
        for row in group:
            # A note is about the line before it.
            (
                right if row.line.kind == "added" or (row.line.kind == "note" and right) else left
            ).append(row)
        yield from zip_longest(left, right)
