"""The rule that "always allow" saves for a request. It covers the requests that give the same."""

import re
from dataclasses import dataclass

from agents import shell_words
from agents.tool_use import ToolKind, ToolUse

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
            return Rule(use.kind, "")
        case ToolKind.COMMAND:
            line = use.detail.strip()
            routine = shell_words.of_one_command(line) and _ROUTINE.match(line)
            pattern = routine[0] + ANY_ARGUMENTS if routine else line
        case ToolKind.WEB if host := _HOST.match(use.detail):
            pattern = f"{use.title} {host[1]}"
        case ToolKind.OTHER:
            pattern = use.title
        case _:
            pattern = f"{use.title} {use.detail}"
    return Rule(use.kind, pattern) if 0 < len(pattern) <= MOST_CHARACTERS else None
