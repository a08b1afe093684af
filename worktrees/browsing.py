"""Shows a worktree's code to the person: search results, and a file's lines in colour."""

import heapq
from dataclasses import dataclass
from pathlib import Path

from django.utils.safestring import SafeString

from orchestrator.core import git, highlight
from orchestrator.core.budgets import helpers
from worktrees import editing
from worktrees.editing import TextFile
from worktrees.models import Checkout

MOST_MATCHES = 200
PAGE_LINES = 2000
_OUTPUT_BYTES = 2 * 2**20
_MATCH_CHARACTERS = 300
_COLOUR_SECONDS = 1.0


@dataclass(frozen=True)
class Match:
    path: str
    line: int
    text: str


@dataclass(frozen=True)
class Page:
    lines: list[tuple[int, SafeString]]
    earlier: int | None  # a line of the page before, if there is one
    later: int | None


def search(checkout: Checkout, text: str) -> list[Match]:
    """The lines that hold `text`, in any case. Ignored and binary files are left out."""
    editing.require_worktree(checkout)
    options = ("-n", "-z", "-I", "-i", "-F", "--untracked", "--no-color", "--no-column", "-e", text)
    config = {"submodule.recurse": "false"}  # git cannot combine that with --untracked
    output = git.run(
        checkout.folder, "grep", *options, config=config, accept=(0, 1), most_bytes=_OUTPUT_BYTES
    )
    rows = (each.split("\0", 2) for each in output.data.decode(errors="replace").split("\n"))
    found = [
        Match(row[0], int(row[1]), row[2].strip()[:_MATCH_CHARACTERS])
        for row in rows
        if row[2:] and row[1].isdecimal()
    ]
    return found[:MOST_MATCHES]


def page_with(file: TextFile, line: int) -> Page:
    text = file.text.replace("\r\n", "\n").removesuffix("\n")
    with helpers.granted(_COLOUR_SECONDS) as seconds:
        [colours] = helpers.run(highlight.lex_files, file.path, [text], seconds) or [()]
    rows = colours or [[("", each)] for each in text.split("\n")]
    start = (min(line, len(rows)) - 1) // PAGE_LINES * PAGE_LINES
    end = start + PAGE_LINES
    painted = (SafeString(highlight.paint(runs)) for runs in rows[start:end])
    return Page(list(enumerate(painted, start + 1)), start or None, end + 1 if rows[end:] else None)


def paths_like(folder: Path, text: str, limit: int, *, tracked_only: bool = False) -> list[str]:
    """Files that git does not ignore, those whose own name starts with `text` first."""
    others = () if tracked_only else ("--others", "--exclude-standard")
    listed = git.run(folder, "ls-files", "-z", "--cached", *others).fields
    wanted = text.casefold()

    def distance(path: str) -> tuple[bool, bool, int]:
        name = path.rpartition("/")[2].casefold()
        return not name.startswith(wanted), wanted not in name, len(path)

    return heapq.nsmallest(limit, {path for path in listed if wanted in path.casefold()}, distance)
