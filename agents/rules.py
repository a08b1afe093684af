"""The rule that "always allow" saves for a request. It covers the requests that give the same."""

import re
from dataclasses import dataclass

from agents import shell_words
from agents.tool_use import ToolKind, ToolUse
from orchestrator.core.text import storable

MOST_CHARACTERS = 2000
ANY_ARGUMENTS = " …"
# Only these are allowed with any arguments. Any other command is allowed exactly as written.
_ROUTINE = re.compile(
    r"(?:(?:uv|poetry) run |npx |bundle exec |python3? -m )?"
    r"(?:pytest|unittest|ruff|mypy|eslint|tsc|jest|vitest|prettier|rspec)(?= |$)"
    r"|(?:npm|pnpm|yarn|bun) (?:test|run \w[\w:.-]*)(?= |$)"
    r"|(?:cargo|go) (?:build|check|clippy|fmt|test|vet)(?= |$)"
    r"|git (?:add|commit|diff|log|show|status)(?= |$)"
)
_OUTSIDE_PATH = re.compile(r"(?:^|, | → )/")  # an edit shows only such a path as absolute
_HOST = re.compile(r"https?://([\w.:-]+)(?:[/?#]|$)")


@dataclass(frozen=True)
class Rule:
    kind: str
    pattern: str

    @property
    def label(self) -> str:
        return "Edit any file in the worktree" if self.kind == ToolKind.EDIT else self.pattern


def for_use(use: ToolUse, reason: str) -> Rule | None:
    """A request that has a `reason`, such as leaving the sandbox, is asked about each time."""
    if reason:
        return None
    match use.kind:
        case ToolKind.EDIT:
            return None if _OUTSIDE_PATH.search(use.detail) else Rule(use.kind, "")
        case ToolKind.SEARCH:  # its card does not say where it looks
            return None
        case ToolKind.COMMAND:
            line = use.detail.strip()
            is_plain = shell_words.are_plain(shell_words.of_one_command(line))
            routine = is_plain and _ROUTINE.match(line)
            pattern = routine[0] + ANY_ARGUMENTS if routine else line
        case ToolKind.WEB if host := _HOST.match(use.detail):
            pattern = f"{use.title} {host[1]}"
        case ToolKind.OTHER:
            pattern = use.title
        case _:
            pattern = f"{use.title} {use.detail}"
    return Rule(use.kind, storable(pattern)) if 0 < len(pattern) <= MOST_CHARACTERS else None
