"""Reads unified diffs into numbered lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

_HUNK = re.compile(r"@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@")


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


def whole_file(content: str, mark: Literal["+", "-"]) -> str:
    """The hunk that adds or removes all of `content`."""
    if not content:
        return ""
    lines = content.removesuffix("\n").split("\n")
    span = f"1,{len(lines)}"
    header = f"@@ -0,0 +{span} @@" if mark == "+" else f"@@ -{span} +0,0 @@"
    ending = [] if content.endswith("\n") else ["\\ No newline at end of file"]
    return "\n".join([header, *(mark + line for line in lines), *ending]) + "\n"
