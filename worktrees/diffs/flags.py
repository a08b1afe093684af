"""Works a change's flags out from its diff, and never from the agent's word."""

import json
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from orchestrator.core import git
from orchestrator.core.budgets import helpers
from worktrees.changes import Changes, FileChange, Side
from worktrees.diffs import edits, file_kinds, line_flags
from worktrees.models import Flag

_SECONDS = 3
_MOST_MANIFESTS = 20  # past this many, they are taken to change dependencies unread
_DEPENDENCY_KEY = re.compile("dependenc|^require(s|-dev)?$|^overrides$|^resolutions$", re.I)


def of(folder: Path, work: Changes) -> list[str]:
    if not work.files:
        return []
    hunks = edits.read(folder, work.base, work.readable_tree)
    texts = [(file, hunks.get(edits.blobs_of(file), b"")) for file in work.files]
    tests = [text for file, text in texts if file_kinds.TESTS.match_file(file.old.path)]
    written = [text for file, text in texts if not file_kinds.LOCK_FILES.match_file(file.path)]
    from_lines = helpers.run(line_flags.find, tests, written, _SECONDS)
    found = {Flag.NOT_ALL_READ.value} if from_lines is None else set(from_lines)
    if any(not text and file.additions and _is_plain(file) for file, text in texts):
        found.add(Flag.NOT_ALL_READ)
    if any(map(_is_renamed_out_of_the_tests, work.files)):
        found.add(Flag.TESTS_REMOVED)
    paths = {side.path for file in work.files for side in (file.old, file.new)}
    if any(map(file_kinds.CI_AND_HOOKS.match_file, paths)):
        found.add(Flag.CI_CHANGED)
    if _changes_dependencies(folder, work.files):
        found.add(Flag.DEPENDENCIES_CHANGED)
    return [flag for flag in Flag.values if flag in found]


def _is_plain(file: FileChange) -> bool:
    """Neither side is a link or a submodule, whose hunks are not filed under its two blobs."""
    return all(side.mode.startswith("100") for side in (file.old, file.new) if side.object_id)


def _is_renamed_out_of_the_tests(file: FileChange) -> bool:
    is_test = file_kinds.TEST_NAMES.match_file
    return file.status == "renamed" and is_test(file.old.path) and not is_test(file.path)


def _changes_dependencies(folder: Path, files: list[FileChange]) -> bool:
    lists = (file_kinds.LOCK_FILES, file_kinds.DEPENDENCY_LISTS)
    if any(kind.match_file(file.path) for file in files for kind in lists):
        return True
    manifests = [file for file in files if file_kinds.MANIFESTS.match_file(file.path)]
    try:
        return len(manifests) > _MOST_MANIFESTS or any(
            _dependencies(folder, file.old) != _dependencies(folder, file.new) for file in manifests
        )
    except (ValueError, RecursionError, git.GitError):  # a manifest that cannot be read
        return True


def _dependencies(folder: Path, manifest: Side) -> dict[str, Any]:
    if not manifest.blob:
        return {}
    content = git.run(folder, "cat-file", "blob", manifest.blob, most_bytes=2**20).data
    parse = json.loads if manifest.path.endswith(".json") else tomllib.loads
    return dict(_dependency_tables(parse(content.decode("utf-8-sig"))))


def _dependency_tables(table: object, above: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in table.items() if isinstance(table, dict) else ():
        if not _DEPENDENCY_KEY.search(key):
            yield from _dependency_tables(value, f"{above}.{key}")
        elif value:
            yield f"{above}.{key}", value
