"""Writes unified diffs, and reads them into numbered lines."""

import difflib
import re
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass
from typing import Literal

from orchestrator.core.budgets.timer import time_limit

_HUNK = re.compile(r"@@ -(\d{1,12})(?:,(\d{1,12}))? \+(\d{1,12})(?:,(\d{1,12}))? @@")


@dataclass(frozen=True)
class Line:
    kind: Literal["heading", "context", "added", "removed", "note"]
    text: str
    old: int | None = None
    new: int | None = None


def parse(patch: str) -> Iterator[Line]:
    """The lines of a patch. Whatever stands outside a hunk comes as a heading."""
    old = new = old_end = new_end = 0
    for raw in patch.removesuffix("\n").split("\n") if patch else ():
        mark, text = raw[:1], raw[1:]
        if mark == "\\":
            yield Line("note", text.strip())
        elif old >= old_end and new >= new_end:
            if hunk := _HUNK.match(raw):
                old, old_count, new, new_count = map(int, hunk.groups("1"))
                old_end, new_end = old + old_count, new + new_count
            yield Line("heading", raw)
        elif mark == "+":
            yield Line("added", text, new=new)
            new += 1
        elif mark == "-":
            yield Line("removed", text, old=old)
            old += 1
        else:
            yield Line("context", text, old, new)
            old, new = old + 1, new + 1


def first_numbers(heading: str) -> tuple[int, int]:
    """A hunk's first old and new line numbers. For an empty side, the header is one too low."""
    hunk = _HUNK.match(heading)
    assert hunk
    old, old_count, new, new_count = map(int, hunk.groups("1"))
    return old + (not old_count), new + (not new_count)


def between(old: str, new: str, seconds: float = 0) -> str:
    """The hunks from one text to another. The limit `seconds` works only in a helper process."""
    before, after = (text.removesuffix("\n").split("\n") if text else [] for text in (old, new))
    with time_limit(seconds) if seconds else nullcontext():
        lines = list(difflib.unified_diff(before, after, lineterm=""))[2:]
    return "".join(f"{line}\n" for line in lines)


def whole_file(content: str, mark: Literal["+", "-"]) -> str:
    """The hunk that adds or removes all of `content`."""
    if not content:
        return ""
    lines = content.removesuffix("\n").split("\n")
    span = f"1,{len(lines)}"
    header = f"@@ -0,0 +{span} @@" if mark == "+" else f"@@ -{span} +0,0 @@"
    ending = [] if content.endswith("\n") else ["\\ No newline at end of file"]
    return "\n".join([header, *(mark + line for line in lines), *ending]) + "\n"
