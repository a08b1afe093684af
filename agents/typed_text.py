"""Reads what the person typed: a /command at its start, and the @files that it mentions."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from agents import tool_use
from orchestrator.core.text import quoted

MOST_FILES = 20
MOST_FILE_BYTES = 100_000
_COMMAND = re.compile(r"/([\w:.-]+)(?:\s+(.*))?", re.DOTALL)
_MENTION = re.compile(r'(?<![A-Za-z0-9])@(?:"([^"]+)"|(\S+))')


def command_in(text: str) -> tuple[str, str]:
    """The name and the arguments, or two empty strings. /a/b is a path, and so no command."""
    found = _COMMAND.fullmatch(text.strip())
    return (found[1], found[2] or "") if found else ("", "")


def joined(*parts: str) -> str:
    return "\n\n".join(filter(None, parts))


def mention_outside(directory: Path, text: str) -> str | None:
    """A mention that could be read as a path that leads out of `directory`."""
    return next((each for each in _mentions(text) if not _stays_inside(directory, each)), None)


def mentioned_paths(directory: Path, text: str) -> list[Path]:
    inside = (each for each in _mentions(text) if _stays_inside(directory, each))
    paths = dict.fromkeys(tool_use.locate(directory, each) for each in inside)
    return [path for path in paths if os.path.exists(path)][:MOST_FILES]  # noqa: PTH110


def mentioned_files(directory: Path, text: str) -> str:
    """The content of each file and folder in `directory` that is mentioned, quoted for a prompt."""
    sections = []
    for path in mentioned_paths(directory, text):
        with suppress(OSError):
            if content := _content(path):
                name = path.relative_to(directory.resolve())
                sections.append(quoted("mentioned_file", f"{name}\n\n{content}"))
    return joined(*sections)


def _mentions(text: str) -> Iterator[str]:
    """Each mention as written, and without a line range or the punctuation that follows it."""
    for in_quotes, bare in _MENTION.findall(text):
        if len(written := in_quotes or bare) < 4096:
            path = written.partition("#")[0]
            yield from filter(None, (written, path, re.sub(r"(?<=\w)\W+$", "", path)))


def _stays_inside(directory: Path, mention: str) -> bool:
    with suppress(OSError, RuntimeError):  # such as a loop of links
        return not mention.startswith("~") and tool_use.is_inside(directory, mention)
    return False


def _content(path: Path) -> str:
    if path.is_dir():
        return "\n".join(sorted(each.name for each in path.iterdir())[:1000])
    if not path.is_file():  # reading a pipe would never end
        return ""
    with path.open("rb") as file:
        start = file.read(MOST_FILE_BYTES)
        more = "\n[The rest is left out.]" if file.read(1) else ""
    return "" if b"\0" in start else start.decode("utf-8-sig", "replace") + more
