"""Which added line stands for which removed one, whatever has happened to their indentation."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from worktrees.diffs.patch_pages import PatchRow

Pair = tuple[int, int]
Spans = Sequence[tuple[str, range]]  # "removed" or "added", and the numbers of lines

LEAST_MOVED_BYTES = 40  # a shorter run, such as a closing bracket, is alike by chance
_MOST_COMPARED = 8  # lines in a block, to pair them by their words rather than by their order
_COMPARED_BYTES = 500


def match(rows: list[PatchRow], spans: Spans = ()) -> tuple[list[Pair], dict[int, str]]:
    """Pairs of a removed row and its replacement, and the rows only moved or reindented.

    `spans` are the lines that moved to or from another file.
    """
    texts = [row.content.strip() for row in rows]
    pairs: list[Pair] = []
    changed: list[tuple[list[int], list[int]]] = []
    for removed, added in _blocks(rows):
        matcher = SequenceMatcher(None, [texts[at] for at in removed], [texts[at] for at in added])
        for tag, start, end, new_start, new_end in matcher.get_opcodes():
            sides = removed[start:end], added[new_start:new_end]
            if tag == "equal":
                pairs += zip(*sides, strict=True)
            else:
                changed.append(sides)
    sameness = {at: "reindented" for pair in pairs for at in pair}
    sameness |= dict.fromkeys(_moved(changed, texts), "moved")
    for at, line in enumerate(row.line for row in rows):
        if any(line.kind == kind and (line.new or line.old) in span for kind, span in spans):
            sameness.setdefault(at, "moved")
    for sides in changed:
        removed, added = ([at for at in side if at not in sameness] for side in sides)
        pairs += _most_alike(removed, added, texts)
    return pairs, sameness


def _blocks(rows: list[PatchRow]) -> Iterator[tuple[list[int], list[int]]]:
    kinds = [row.line.kind for row in rows]
    for is_same, group in groupby(range(len(rows)), lambda at: kinds[at] in ("context", "heading")):
        if not is_same:
            block = list(group)
            removed, added = ([at for at in block if kinds[at] == k] for k in ("removed", "added"))
            yield removed, added


def _moved(changed: list[tuple[list[int], list[int]]], texts: list[bytes]) -> Iterator[int]:
    for side in (0, 1):
        elsewhere = {b"", *(texts[at] for sides in changed for at in sides[1 - side])}
        found = {at for sides in changed for at in sides[side] if texts[at] in elsewhere}
        for sides in changed:
            for is_elsewhere, group in groupby(sides[side], found.__contains__):
                run = list(group)
                if is_elsewhere and sum(len(texts[at]) for at in run) >= LEAST_MOVED_BYTES:
                    yield from run


def _most_alike(removed: list[int], added: list[int], texts: list[bytes]) -> Iterator[Pair]:
    """Where one side has extra lines, each line of the other takes its best match, in order."""
    if len(removed) == len(added) or max(len(removed), len(added)) > _MOST_COMPARED:
        yield from zip(removed, added, strict=False)
        return
    fewer, more = sorted((removed, added), key=len)
    words = {at: set(texts[at][:_COMPARED_BYTES].split()) for at in (*removed, *added)}
    for index, at in enumerate(fewer):
        candidates = more[: len(more) - len(fewer) + index + 1]
        best = max(candidates, key=lambda other: len(words[at] & words[other]))
        more = more[more.index(best) + 1 :]
        yield min(at, best), max(at, best)
