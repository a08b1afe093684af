"""Lines that a diff moves from one file to another."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from pathlib import Path

from worktrees.changes import Changes
from worktrees.diffs import edits
from worktrees.diffs.edits import Blobs
from worktrees.diffs.line_pairs import LEAST_MOVED_BYTES

_MOST_LINES = 20_000  # in the whole diff
_MOST_SPANS = 100  # in a file, since they travel in the URL of its lines
_HUNK = re.compile(rb"@@ -(\d+)\S* \+(\d+)")
_SPAN = re.compile(r"(removed|added)(\d{1,7})-(\d{1,7})")
_KINDS = {b"-": "removed", b"+": "added"}
_OPPOSITE = {"removed": "added", "added": "removed"}

Block = tuple[str, int, list[bytes]]  # the kind, the first line's number, and each line's text


def between_files(folder: Path, work: Changes) -> dict[Blobs, str]:
    """For each file, the spans of such lines, as in "removed3-9 added20-24"."""
    is_possible = work.files[1:] and work.additions and work.deletions
    if not is_possible or work.additions + work.deletions > _MOST_LINES:
        return {}
    return _find(folder, work.base, work.readable_tree)


def covers(spans: str) -> list[tuple[str, range]]:
    return [(kind, range(int(first), int(last) + 1)) for kind, first, last in _SPAN.findall(spans)]


@lru_cache(maxsize=8)
def _find(folder: Path, old: str, new: str) -> dict[Blobs, str]:
    files = {blobs: list(_blocks(hunks)) for blobs, hunks in edits.read(folder, old, new).items()}
    places: dict[tuple[str, bytes], set[Blobs]] = defaultdict(set)
    for blobs, blocks in files.items():
        for kind, _, texts in blocks:
            for text in texts:
                places[kind, text].add(blobs)

    def spans(blobs: Blobs) -> Iterator[str]:
        for kind, number, texts in files[blobs]:
            counterparts = (places.get((_OPPOSITE[kind], text)) for text in texts)
            is_moved = [
                not text or bool(found and blobs not in found)
                for text, found in zip(texts, counterparts, strict=True)
            ]
            for is_run, group in groupby(range(len(texts)), is_moved.__getitem__):
                run = list(group)
                if is_run and sum(len(texts[at]) for at in run) >= LEAST_MOVED_BYTES:
                    yield f"{kind}{number + run[0]}-{number + run[-1]}"

    return {blobs: " ".join(list(spans(blobs))[:_MOST_SPANS]) for blobs in files}


def _blocks(hunks: bytes) -> Iterator[Block]:
    starts: dict[str, int] = {}
    lines = (line for line in hunks.split(b"\n") if not line.startswith(b"\\"))
    for mark, group in groupby(lines, lambda line: line[:1]):
        block = list(group)
        if heading := _HUNK.match(block[0]):
            starts = {"removed": int(heading[1]), "added": int(heading[2])}
        elif kind := _KINDS.get(mark):
            yield kind, starts[kind], [line[1:].strip() for line in block]
