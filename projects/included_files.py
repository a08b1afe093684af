"""The ignored files of the person's checkout that each new worktree gets a copy of."""

import os
from collections.abc import Iterator
from pathlib import Path

from pathspec import GitIgnoreSpec

from orchestrator.core import repository
from orchestrator.core.errors import Refusal

LIST_FILE = ".worktreeinclude"
DEFAULT_PATTERNS = ".env*"
MOST_FILES = 2000


def find(folder: Path, listed: str) -> list[str]:
    """Those that the project's list or `.worktreeinclude` matches, both in .gitignore's syntax."""
    if (folder / LIST_FILE).is_file():
        listed += "\n" + (folder / LIST_FILE).read_text(encoding="utf-8-sig", errors="replace")
    patterns = [line.strip().removeprefix("./") for line in listed.splitlines()]
    try:
        spec = GitIgnoreSpec.from_lines(patterns)
    except ValueError as error:
        raise Refusal(
            "bad_pattern", f"The list of files to copy cannot be read: {error}"
        ) from error
    found = []
    for path in filter(spec.match_file, _candidates(folder, patterns)):
        if (folder / path).is_file():
            found.append(path)
        if len(found) > MOST_FILES:
            message = (
                f"The list of files to copy matches over {MOST_FILES:,} files, such as {path}. "
                "Narrow it."
            )
            raise Refusal("too_many_files", message)
    return sorted(found)


def _candidates(folder: Path, patterns: list[str]) -> Iterator[str]:
    """An ignored folder is searched only if a pattern names it, so node_modules is left alone."""
    named = [
        pattern.removeprefix("/").removeprefix("**/").rstrip("/") + "/" for pattern in patterns
    ]
    for entry in repository.ignored(folder):
        if not entry.endswith("/"):
            yield entry
        elif any(
            entry.startswith(name) or name.startswith((entry, f"{Path(entry).name}/"))
            for name in named
        ):
            for parent, _, files in os.walk(folder / entry):
                yield from (str(Path(parent, file).relative_to(folder)) for file in files)
