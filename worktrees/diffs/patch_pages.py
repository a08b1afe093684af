"""Numbers one page of a file's patch, without reading the lines of the pages before it."""

from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.core import patches
from orchestrator.core.patches import Line
from worktrees.diffs import byte_lines

_HEADING = b"\n@@ "
_HEADING_BYTES = 300


@dataclass(frozen=True)
class Gap:
    """Unchanged lines that are not shown: the first one's numbers, and how many."""

    old: int
    new: int
    count: int


@dataclass(frozen=True)
class PatchRow:
    """A diff row before it is rendered. Its text is still raw in `content`, and may be huge."""

    line: Line
    content: bytes = b""
    gap: Gap | None = None


def length(patch: bytes) -> int:
    """The patch's number of lines, not counting the first hunk's heading."""
    return max(0, byte_lines.count(patch) - 1)


def page(patch: bytes, start: int, size: int, new_lines: int) -> Iterator[PatchRow]:
    """One page of rows. A hunk's heading becomes a row for the unchanged lines above the hunk."""
    offset = byte_lines.offset_after(patch, start + 1) if start else 0
    old, new = _numbers_at(patch, offset) if offset else (1, 1)
    lines = byte_lines.take(patch, offset, size if start else size + 1)
    for raw in lines:
        mark, content = raw[:1], raw[1:]
        if mark == b"@":
            first_old, first_new = _first_numbers(raw)
            if first_new > new:
                label = raw.partition(b" @@")[2].strip()
                yield PatchRow(Line("heading", ""), label, Gap(old, new, first_new - new))
            old, new = first_old, first_new
        elif mark == b"\\":
            yield PatchRow(Line("note", ""), content.strip())
        elif mark == b"+":
            yield PatchRow(Line("added", "", new=new), content)
            new += 1
        elif mark == b"-":
            yield PatchRow(Line("removed", "", old=old), content)
            old += 1
        else:
            yield PatchRow(Line("context", "", old, new), content)
            old, new = old + 1, new + 1
    if start + size >= length(patch) and new <= new_lines:
        yield PatchRow(Line("heading", ""), gap=Gap(old, new, new_lines - new + 1))


def _first_numbers(heading: bytes) -> tuple[int, int]:
    return patches.first_numbers(heading[:_HEADING_BYTES].decode(errors="replace"))


def _numbers_at(patch: bytes, offset: int) -> tuple[int, int]:
    """The old and new line numbers at `offset`, counted from its hunk's heading."""
    heading = patch.rfind(_HEADING, 0, offset) + 1
    old, new = _first_numbers(patch[heading : heading + _HEADING_BYTES])
    lines, added, removed, notes = (
        patch.count(b"\n" + mark, heading, offset - 1) for mark in (b"", b"+", b"-", b"\\")
    )
    return old + lines - notes - added, new + lines - notes - removed
