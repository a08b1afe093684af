"""Reads a repository's own instructions to agents, such as AGENTS.md.

The CLIs load these only together with the repository's hooks and settings. So where those are
not trusted, the driver passes the text in itself.
"""

import re
from collections.abc import Sequence
from pathlib import Path

from agents.tool_use import is_inside

MOST_CHARACTERS = 100_000
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")


def with_guidance(
    instructions: str, directory: Path, names: Sequence[str], also: Sequence[str] = ()
) -> str:
    """`instructions`, the first of `names` that exists, what `also` matches, and their @imports."""
    waiting = [directory / name for name in names if _is_own_file(directory, directory / name)][:1]
    waiting += [file for pattern in also for file in sorted(directory.glob(pattern))]
    sections: dict[Path, str] = {}
    room = MOST_CHARACTERS
    while waiting and room > 0:
        file = waiting.pop(0).resolve()
        if file in sections or not _is_own_file(directory, file):
            continue
        with file.open(encoding="utf-8-sig", errors="replace") as source:
            text = source.read(room)
        room -= len(text)
        name = file.relative_to(directory.resolve())
        sections[file] = f"The repository's instructions, from {name}:\n\n{text}"
        waiting += [
            file.parent / imported for imported in _IMPORT.findall(text) if len(imported) < 256
        ]
    return "\n\n".join(filter(None, [instructions, *sections.values()]))


def _is_own_file(directory: Path, file: Path) -> bool:
    """Whether the file is in `directory`. Links and imports must not leak others to the model."""
    return file.is_file() and is_inside(directory, str(file))
