"""A tool call in the one form that every driver reports and the transcript shows."""

import json
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from orchestrator.core import patches
from orchestrator.core.budgets import helpers
from orchestrator.core.text import first_line

PEEK_LENGTH = 160
OUTSIDE_THE_WORKTREE = "This edits a file outside the task’s worktree."
PROTECTED = "This edits a file that the sandbox protects."
_QUICK_LINES = 150  # diffing can take cubic time, so longer texts go to a helper process
_COMPARE_SECONDS = 0.5


class ToolKind(StrEnum):
    COMMAND = "command"
    EDIT = "edit"
    READ = "read"
    SEARCH = "search"
    WEB = "web"
    AGENT = "agent"
    OTHER = "other"


@dataclass(frozen=True)
class ToolUse:
    kind: ToolKind
    title: str  # what is being done, in a word or two
    peek: str = ""  # the call's subject, such as a path, on one short line
    detail: str = ""  # the whole command or input
    diff: str = ""  # unified hunks; with several files, each follows a line with its path


def describe(kind: ToolKind, title: str, subject: str, *, diff: str = "") -> ToolUse:
    return ToolUse(kind, title, first_line(subject, PEEK_LENGTH), subject, diff)


def command(line: str) -> ToolUse:
    return describe(ToolKind.COMMAND, "Run", line)


def other(name: str, arguments: Any) -> ToolUse:
    values = arguments.values() if isinstance(arguments, dict) else [arguments]
    peek = next((value for value in values if isinstance(value, str)), "")
    detail = json.dumps(arguments, indent=2, ensure_ascii=False) if arguments else ""
    return ToolUse(ToolKind.OTHER, name, first_line(peek, PEEK_LENGTH), detail)


def diff_between(old: str, new: str) -> str:
    if not old:
        return patches.whole_file(new, "+")
    if max(old.count("\n"), new.count("\n")) <= _QUICK_LINES:
        return patches.between(old, new)
    hunks = helpers.run(patches.between, old, new, _COMPARE_SECONDS)
    return patches.whole_file(old, "-") + patches.whole_file(new, "+") if hunks is None else hunks


def is_inside(directory: Path, path: str) -> bool:
    return locate(directory, path).is_relative_to(directory.resolve())


def shown_path(directory: Path, path: str) -> str:
    """The path to show: relative if inside `directory`, else absolute, with links resolved."""
    located = locate(directory, path)
    return str(located.relative_to(directory.resolve()) if is_inside(directory, path) else located)


def locate(directory: Path, path: str) -> Path:
    path = path.replace("\0", "")
    return (directory / (Path(path).expanduser() if path.startswith("~/") else path)).resolve()
