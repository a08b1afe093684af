"""The ignored files of the person's checkout that each new worktree gets a copy of."""

import itertools
import os
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from orchestrator.core import repository
from orchestrator.core.errors import Refusal

LIST_FILE = ".worktreeinclude"
DEFAULT_PATTERNS = ".env*"
MOST_FILES = 2000


def find(folder: Path, listed: str) -> list[str]:
    """The ignored files that `listed` or `.worktreeinclude` matches. Both use .gitignore syntax."""
    from pathspec import GitIgnoreSpec  # not needed until a task starts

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
    for entry in repository.ignored(folder):
        if not entry.endswith("/"):
            yield entry
        elif any(_leads_into(pattern, Path(entry).parts) for pattern in patterns if pattern):
            for parent, _, files in os.walk(folder / entry):
                yield from (str(Path(parent, file).relative_to(folder)) for file in files)


def _leads_into(pattern: str, folder: tuple[str, ...]) -> bool:
    """Whether the pattern leads into the folder, from the top or from the folder's own name."""
    steps = pattern.strip("/").removeprefix("**/").split("/")
    fixed = list(itertools.takewhile("**".__ne__, steps))
    is_a_file_name = not steps[1:] and not pattern.endswith("/") and "*" in pattern
    return not is_a_file_name and (steps[0] == folder[-1] or all(map(fnmatchcase, folder, fixed)))
