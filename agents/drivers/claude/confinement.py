"""Holds the CLI's commands and file tools to the sandbox's policy.

The CLI itself stays outside, with its login. It starts each command, hook and MCP server through a
script of ours. Its file tools start no process, so `permissions` checks each of their paths.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from agents import tool_use
from agents.contract import TurnRequest
from agents.drivers.claude import cli
from orchestrator.core.sandbox import launching
from orchestrator.core.sandbox.policy import Access, Policy, real

# What commands need from the CLI's folder, which is otherwise hidden.
_FOR_COMMANDS = (
    "shell-snapshots",
    "session-env",
    "skills",
    "plugins",
    "hooks",
    "commands",
    "scripts",
)
# The CLI also tells the model to read plans, memories and long output from there.
_FOR_FILE_TOOLS = (*_FOR_COMMANDS, "plans", "projects", "agents", "rules", "CLAUDE.md")


@contextmanager
def variables(request: TurnRequest) -> Iterator[dict[str, str]]:
    """The CLI's environment that confines its commands. They all end with the block."""
    if not request.sandbox or request.one_shot:  # a one-shot has no commands
        yield {}
        return
    (cli.config_folder() / "shell-snapshots").mkdir(parents=True, exist_ok=True)
    policy, shell = _revealing(request.sandbox, _FOR_COMMANDS), _shell()
    with launching.shared_prefix(policy, request.environment) as prefix:
        scripts = launching.write_scripts(policy, {"shell": [*prefix, shell, "-c"]})
        yield {
            "CLAUDE_CODE_SHELL": shell,
            "CLAUDE_CODE_SHELL_PREFIX": str(scripts / "shell"),
            "CLAUDE_CODE_TMPDIR": str(policy.temporary),  # where a command notes its last folder
        }


def _revealing(policy: Policy, names: tuple[str, ...]) -> Policy:
    return policy.revealing(cli.config_folder() / name for name in names)


def _shell() -> str:
    """The CLI writes each command for one shell, so the script must use the same."""
    chosen = os.environ.get("CLAUDE_CODE_SHELL") or os.environ.get("SHELL", "")
    return chosen if chosen.endswith(("/bash", "/zsh")) else "/bin/bash"


def hidden_from(request: TurnRequest, name: str, arguments: dict[str, Any]) -> Path | None:
    """A hidden path that this call of Read, Glob or Grep would look at."""
    if not request.sandbox:
        return None
    policy = _revealing(request.sandbox, _FOR_FILE_TOOLS).with_rules(Access.NONE, [Path("/proc")])
    path = read_by(request, name, arguments)
    if not policy.permits(Access.READ, path):
        return path
    return next(iter(policy.hidden_under(path)), None)


def read_by(request: TurnRequest, name: str, arguments: dict[str, Any]) -> Path:
    """The file that a call reads, or the folder that it searches."""
    named = str(arguments.get("file_path") or arguments.get("path") or ".").strip()
    path = tool_use.locate(request.directory, "~/" if named == "~" else named)
    if name == "Glob":  # its pattern may begin with folders
        fixed = re.split(r"[*?\[{]", str(arguments.get("pattern", "")))[0]
        return real(tool_use.locate(path, "".join(fixed.rpartition("/")[:2])))
    return path
