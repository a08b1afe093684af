"""An ACP agent runs its own commands, so all of it is confined. It still needs its own login."""

from dataclasses import replace
from pathlib import Path

from agents.contract import Account
from orchestrator.core.sandbox.policy import Access, Policy

# By a word in its command, where an agent keeps its login and sessions.
_FOLDERS = {
    "claude": ".claude .claude.json",
    "codex": ".codex",
    "copilot": ".copilot",
    "gemini": ".gemini",
    "goose": ".config/goose .local/share/goose .local/state/goose",
    "opencode": ".config/opencode .local/share/opencode .local/state/opencode",
    "qwen": ".qwen",
}


def of_all(command: str | None = None) -> list[Path]:
    """The folders of every agent that is known, or of those that `command` names."""
    chosen = (names for word, names in _FOLDERS.items() if command is None or word in command)
    return [Path.home() / name for names in chosen for name in names.split()]


def opened_in(policy: Policy, account: Account) -> Policy:
    model_keys = {name for name in policy.withheld if name.endswith(("_API_KEY", "AUTH_TOKEN"))}
    policy = replace(policy, withheld=policy.withheld - model_keys)
    return policy.with_rules(Access.WRITE, of_all(account.settings.get("command", "")))
