"""The commands and skills that the CLI offers, and which of its own cannot work here."""

import asyncio

from agents.contract import Workplace
from agents.drivers.claude import connection
from agents.sessions import Command

_OBJECTIONS = {
    "Choose that with the button under the message.": ("effort", "fast", "model"),
    "Send /clear alone, which goes on from a summary.": ("clear",),
    "It needs a CLI that stays open, and here each turn has its own.": (
        *("list-agents", "loop", "mcp", "reload-plugins", "reload-skills"),
    ),
    "It makes worktrees of its own. Start a task for each part instead.": ("batch",),
    "It changes the CLI itself. Use Continue in terminal.": (
        *("agents", "auto-mode-setup", "autocompact", "color", "config", "focus", "heapdump"),
        *("output-style", "rename", "workflow-launch-exec", "__remote-workflow"),
    ),
}
_OBJECTION_TO = {name: reason for reason, names in _OBJECTIONS.items() for name in names}


def list_commands(place: Workplace) -> list[Command]:
    return [
        Command(
            each["name"],
            each.get("description", ""),
            tuple(each.get("aliases", ())),
            _OBJECTION_TO.get(each["name"], "") if each.get("builtin") else "",
        )
        for each in asyncio.run(connection.describe(place)).get("commands", ())
    ]
