"""One file's diff, read from its two blobs, so that it cannot change while it is being read."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from itertools import groupby, zip_longest
from pathlib import Path

from django.template.defaultfilters import filesizeformat
from django.utils.safestring import SafeString

from orchestrator.core import git, highlight, images, repository
from orchestrator.core.budgets import helpers
from orchestrator.core.budgets.cache import SizedCache
from orchestrator.core.patches import Line
from worktrees.diffs import byte_lines, line_pairs, patch_pages, words
from worktrees.diffs.patch_pages import Gap, PatchRow

PAGE_LINES = 500
CONTEXT_LINES = 30  # what one click reveals at each end of a gap
# Of a file past either limit, only the start is shown. Git needs memory for each line to compare.
MOST_BYTES = 32 * 2**20
MOST_LINES = 1_000_000
START_BYTES = 2**20
MOST_IMAGE_BYTES = 32 * 2**20

_MANY_LINES, _MANY_LINES_SECONDS = 50_000, 3  # git can be slow on this many similar lines
_BINARY_TEST_BYTES = 8000  # git's own test is for a NUL among these
# Long lines are cut to the first limit that keeps the page within `_PAGE_BYTES`, or else the last.
_LINE_BYTES = (100_000, 10_000, 2_000)
_PAGE_BYTES = 2**20
_LEAST_COLOUR_SECONDS, _MOST_COLOUR_SECONDS = 0.4, 1.5
_COLOURED_PER_SECOND = 150_000
_WORDS_SECONDS = 0.3

Colours = Sequence[highlight.Runs]

# The cache's size is counted in runs of coloured text, which take about 150 bytes each.
_colours = SizedCache[list[Colours]](
    100_000, lambda sides: 10 + sum(len(runs) for side in sides for runs in side)
)
_reading_a_large_file = threading.Lock()  # a page asks for several files at once


@dataclass(frozen=True)
class Row:
    line: Line
    html: SafeString
    gap: Gap | None = None
    sameness: str = ""  # "moved" or "reindented", if that is all that happened to its line


@dataclass(frozen=True)
class Binary:
    blob: str
    size: int
    is_image: bool


@dataclass(frozen=True)
class FileDiff:
    patch: bytes = b""
    new: bytes = b""
    old_colours: Colours = ()
    new_colours: Colours = ()
    binaries: dict[str, Binary] = field(default_factory=dict)  # by "Before" and "After"
    notice: str = ""  # what is left out, and why

    @property
    def length(self) -> int:
        return patch_pages.length(self.patch)

    def page(self, start: int, moved: line_pairs.Spans = ()) -> list[Row]:
        new_lines = byte_lines.count(self.new)
        return self._rows(list(patch_pages.page(self.patch, start, PAGE_LINES, new_lines)), moved)

    def reveal(self, gap: Gap) -> list[Row]:
        count = max(0, min(gap.count, byte_lines.count(self.new) - gap.new + 1))

        def lines(first: int, many: int) -> Iterator[PatchRow]:
            offset = byte_lines.offset_after(self.new, gap.new + first - 1)
            for each, content in enumerate(byte_lines.take(self.new, offset, many), first):
                yield PatchRow(Line("context", "", gap.old + each, gap.new + each), content)

        if count <= 2 * CONTEXT_LINES:
            return self._rows(list(lines(0, count)))
        rest = Gap(gap.old + CONTEXT_LINES, gap.new + CONTEXT_LINES, count - 2 * CONTEXT_LINES)
        middle = PatchRow(Line("heading", ""), gap=rest)
        return self._rows(
            [*lines(0, CONTEXT_LINES), middle, *lines(count - CONTEXT_LINES, CONTEXT_LINES)]
        )

    def _rows(self, entries: list[PatchRow], moved: line_pairs.Spans = ()) -> list[Row]:
        pairs, sameness = line_pairs.match(entries, moved)
        most = _line_limit(entries)
        others = {at: entries[other].content for pair in pairs for at, other in (pair, pair[::-1])}
        texts = [
            byte_lines.shortened(entry.content, most, others.get(at, b""))
            for at, entry in enumerate(entries)
        ]
        marks = dict(_changed_words(pairs, texts))
        rows = []
        for at, (entry, text) in enumerate(zip(entries, texts, strict=True)):
            line = replace(entry.line, text=text)
            colours, number = (
                (self.new_colours, line.new) if line.new else (self.old_colours, line.old)
            )
            is_whole = len(entry.content) <= most
            runs = colours[number - 1] if colours and number and is_whole else [("", text)]
            html = SafeString(highlight.paint(runs, marks.get(at, ())))
            rows.append(Row(line, html, entry.gap, sameness.get(at, "")))
        return rows


def read(
    folder: Path, path: str, old_blob: str, new_blob: str, *, ignores_whitespace: bool = False
) -> FileDiff:
    """Diff two blobs. Sizes are checked first, so a huge blob is never read whole."""
    sides = {name: blob for name, blob in (("Before", old_blob), ("After", new_blob)) if blob}
    sizes = repository.sizes(folder, list(sides.values()))
    starts = {
        blob: git.run(folder, "cat-file", "blob", blob, most_bytes=START_BYTES)
        for blob in sides.values()
    }
    size_of = {blob: sizes.get(blob, len(start.data)) for blob, start in starts.items()}
    if any(b"\0" in start.data[:_BINARY_TEST_BYTES] for start in starts.values()):
        return FileDiff(
            binaries={
                name: _binary(blob, size_of[blob], starts[blob].data)
                for name, blob in sides.items()
            }
        )
    if max(size_of.values(), default=0) <= MOST_BYTES:
        is_large = any(start.is_truncated for start in starts.values())
        turn: AbstractContextManager[object] = _reading_a_large_file if is_large else nullcontext()
        with turn:
            whole = {
                blob: _read_whole(folder, blob) if start.is_truncated else start.data
                for blob, start in starts.items()
            }
            old, new = whole.get(old_blob, b""), whole.get(new_blob, b"")
            patch = _patch(folder, old_blob, new_blob, old, new, *["-w"] * ignores_whitespace)
        if ignores_whitespace and patch == b"" and old_blob and new_blob:
            return FileDiff(notice="Only its whitespace has changed.")
        if patch is not None:
            return FileDiff(patch, new, *_coloured(path, (old_blob, new_blob), old, new))
    shown = new_blob or old_blob
    return _only_the_start(starts[shown].data, size_of[shown], old_blob, new_blob)


def from_first_bytes(start: bytes, size: int, old_blob: str, new_blob: str) -> FileDiff:
    """Show only the start of a new version that is too large to read whole."""
    if b"\0" in start[:_BINARY_TEST_BYTES]:
        return FileDiff(binaries={"After": _binary(new_blob, size, start)})
    return _only_the_start(start, size, old_blob, new_blob)


def _read_whole(folder: Path, blob: str) -> bytes:
    return git.run(folder, "cat-file", "blob", blob, most_bytes=MOST_BYTES).data


def _binary(blob: str, size: int, start: bytes) -> Binary:
    return Binary(blob, size, size <= MOST_IMAGE_BYTES and bool(images.media_type(start)))


def _patch(
    folder: Path, old_blob: str, new_blob: str, old: bytes, new: bytes, *more: str
) -> bytes | None:
    """The hunks of the diff, or None if computing them would take too much time or memory."""
    if (lines := max(byte_lines.count(old), byte_lines.count(new))) > MOST_LINES:
        return None
    if not (old_blob and new_blob):
        return _one_hunk(old or new, b"+" if new_blob else b"-")
    options = ("--no-color", "--no-ext-diff", "--no-textconv", "--text", "--unified=3", *more)
    seconds = _MANY_LINES_SECONDS if lines > _MANY_LINES else git.QUICK_SECONDS
    try:
        patch = git.run(folder, "diff", *options, old_blob, new_blob, timeout=seconds).data
    except git.GitError:
        if lines > _MANY_LINES:  # both blobs exist, so git ran out of time or memory
            return None
        raise
    return patch[hunks + 1 :] if (hunks := patch.find(b"\n@@")) >= 0 else b""


def _one_hunk(content: bytes, mark: bytes) -> bytes:
    """All of `content`, as added, removed or unchanged lines."""
    if not content:
        return b""
    marked, is_ended = memoryview(content.replace(b"\n", b"\n" + mark)), content.endswith(b"\n")
    ending = b"" if is_ended else b"\n\\ No newline at end of file\n"
    return b"".join([b"@@ -1 +1 @@\n", mark, marked[:-1] if is_ended else marked, ending])


def _only_the_start(start: bytes, size: int, old_blob: str, new_blob: str) -> FileDiff:
    notice = f"This file is too large to show in full ({filesizeformat(size)}). Here is its start."
    mark = b"+" if new_blob else b"-"
    if old_blob and new_blob:
        mark = b" "
        notice = (
            "This file is too large to compare, so its changes are not shown. "
            f"Here is the start of the new version ({filesizeformat(size)})."
        )
    if len(start) < size:
        whole_lines = start[: start.rfind(b"\n") + 1]
        if not whole_lines:  # its real length is unknown, so say only that it goes on
            kept = start[: _LINE_BYTES[1]].decode(errors="ignore")
            whole_lines = f"{kept}[… the rest of this line is left out …]\n".encode()
        start = whole_lines
    return FileDiff(_one_hunk(start, mark), notice=notice)


def _coloured(path: str, blobs: tuple[str, str], old: bytes, new: bytes) -> tuple[Colours, Colours]:
    """Highlight each side whole, since a line may be inside a multi-line string or comment."""
    most_bytes = 4 * highlight.MOST_CHARACTERS
    codes = [byte_lines.decoded(side) if len(side) <= most_bytes else "" for side in (new, old)]
    if not any(codes):
        return (), ()
    by_size = _LEAST_COLOUR_SECONDS + sum(map(len, codes)) / _COLOURED_PER_SECOND
    with helpers.granted(wanted := min(by_size, _MOST_COLOUR_SECONDS)) as seconds:
        new_colours, old_colours = _colours.get(
            (path, blobs),
            lambda: helpers.run(highlight.lex_files, path, codes, seconds) or [(), ()],
            keep=seconds == wanted,
        )
    return old_colours, new_colours


def _line_limit(entries: list[PatchRow]) -> int:
    for most in _LINE_BYTES:
        if sum(min(len(entry.content), most) for entry in entries) <= _PAGE_BYTES:
            break
    return most


def _changed_words(
    pairs: list[tuple[int, int]], texts: list[str]
) -> Iterator[tuple[int, list[words.Span]]]:
    if not pairs:
        return
    lines = [(texts[old], texts[new]) for old, new in pairs]
    with helpers.granted(_WORDS_SECONDS) as seconds:
        found = helpers.run(words.changed_in_each, lines, seconds)
    for pair, spans in zip(pairs, found or (), strict=False):
        yield from zip(pair, spans, strict=True)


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
