"""Tells a conflict marker that was left in a file from text that only looks like one."""

import re
from collections import Counter
from collections.abc import Sequence

# A pattern for git's -G that matches any possible marker, of any conflict-marker-size.
SUSPECT = r"^(<{7,}|>{7,}|={7,}|\|{7,})( |" + "\r?$)"
_PROSE = (".md", ".markdown", ".mdx", ".rst", ".txt", ".adoc")


def adds_outer_markers(old: bytes, new: bytes) -> bool:
    """Whether `new` has more `<<<<<<<` or `>>>>>>>` lines, which mean a conflict in any file."""
    return _count(new, "<>", 7) > _count(old, "<>", 7)


def keeps_markers(path: str, new: bytes, merged: bytes, sides: Sequence[bytes]) -> bool:
    """Whether any marker that git wrote into `merged`, from these sides, is still in `new`."""
    sizes = {len(each) for each in re.findall(rb"^(<{7,}) ", merged, re.MULTILINE)}
    for size in sizes:
        if _count(merged, "<", size) > max(_count(side, "<", size) for side in sides):
            if _count(new, "<>|", size) > max(_count(side, "<>|", size) for side in sides):
                return True
            if _keeps_divider(path, *(_dividers(each, size) for each in (new, merged, *sides))):
                return True
    return False


def _count(content: bytes, signs: str, size: int) -> int:
    marker = "|".join(f"{re.escape(sign)}{{{size}}}" for sign in signs)
    return len(re.findall(rf"^(?:{marker})(?: |\r?$)".encode(), content, re.MULTILINE))


# The two lines above a line of equals signs, and the line below it.
Divider = tuple[bytes, bytes, bytes]


def _dividers(content: bytes, size: int) -> list[Divider]:
    lines = [b"", b"", *map(bytes.rstrip, content.split(b"\n")), b""]
    found = (at for at, line in enumerate(lines) if line == b"=" * size)
    return [(lines[at - 2], lines[at - 1], lines[at + 1]) for at in found]


def _keeps_divider(
    path: str, new: list[Divider], merged: list[Divider], *sides: list[Divider]
) -> bool:
    """Whether a `=======` marker remains. Nearby lines tell it from a heading's underline."""
    gits = {each[1:] for each in merged} - {each[1:] for side in sides for each in side}
    if any(each[1:] in gits for each in new):
        return True
    known: Counter[bytes] = Counter()
    for side in sides:
        known |= Counter(above for _, above, _ in side)
    unknown = Counter(above for _, above, _ in new) - known
    neighbours = {line for pair in gits for line in pair} - {b""}
    is_prose = path.lower().endswith(_PROSE) or "." not in path.rpartition("/")[2]
    for gap, above, below in new:
        is_heading = is_prose and above and not gap and not neighbours & {above, below}
        if above in unknown and not is_heading:
            return True
    return False
