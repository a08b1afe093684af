"""Which words differ between a removed line and the line that replaces it."""

import os
import re
from contextlib import suppress
from difflib import SequenceMatcher
from itertools import accumulate

from orchestrator.core.budgets.timer import OutOfTime, time_limit

Span = tuple[int, int]
Marks = tuple[list[Span], list[Span]]

_WORD = re.compile(r"\w+|\s+|.")
_MOST_WORDS = 400  # past this, matching is too slow, and only the common ends are found
_LEAST_ALIKE = 0.4  # below this, marks would cover both lines and say nothing


def changed_in_each(pairs: list[tuple[str, str]], seconds: float) -> list[Marks]:
    """Runs in a helper process. Once time runs out, the remaining pairs get coarser marks."""
    found = []
    with suppress(OutOfTime), time_limit(seconds):
        for old, new in pairs:
            found.append(changed(old, new))
    return found + [_between_common_ends(old, new) for old, new in pairs[len(found) :]]


def changed(old: str, new: str) -> Marks:
    if max(len(old), len(new)) > 10 * _MOST_WORDS:
        return _between_common_ends(old, new)
    indents = [len(line) - len(line.lstrip()) for line in (old, new)]
    if indents[0] != indents[1] and old.lstrip() == new.lstrip():
        removed, added = ([(min(indents), end)] if end > min(indents) else [] for end in indents)
        return removed, added
    if any(indents) and old.lstrip() != new.lstrip():  # a new indentation must not drown the words
        removed, added = (
            [(start + indent, end + indent) for start, end in spans]
            for spans, indent in zip(changed(old.lstrip(), new.lstrip()), indents, strict=True)
        )
        return removed, added
    before, after = _WORD.findall(old), _WORD.findall(new)
    if max(len(before), len(after)) > _MOST_WORDS:
        return _between_common_ends(old, new)
    edits = [
        each
        for each in SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
        if each[0] != "equal"
    ]
    old_at, new_at = ([0, *accumulate(map(len, words))] for words in (before, after))
    removed = [(old_at[start], old_at[end]) for _, start, end, _, _ in edits if end > start]
    added = [(new_at[start], new_at[end]) for _, _, _, start, end in edits if end > start]
    marked = sum(end - start for start, end in removed + added)
    is_alike = marked <= (1 - _LEAST_ALIKE) * (len(old.strip()) + len(new.strip()))
    is_alike |= old.strip("\ufeff\r") == new.strip("\ufeff\r")
    return (removed, added) if is_alike else ([], [])


def _between_common_ends(old: str, new: str) -> Marks:
    start = len(os.path.commonprefix([old, new]))  # noqa: RUF071 - these are not paths
    end = len(os.path.commonprefix([old[start:][::-1], new[start:][::-1]]))  # noqa: RUF071
    return [(start, len(old) - end)], [(start, len(new) - end)]
