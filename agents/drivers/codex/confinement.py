"""Gives Codex's own sandbox our policy, as a permission profile, since sandboxes do not nest."""

import os
from collections.abc import Sequence
from pathlib import Path

from agents.contract import Mode, TurnRequest
from agents.drivers.codex import cli
from agents.drivers.codex.server import Json
from orchestrator.core.sandbox.policy import Access, Policy

_PROFILE = "orchestrator"
# What commands need from Codex's folder, which is otherwise hidden.
_FOR_COMMANDS = ("tmp", "shell_snapshots", "skills", "plugins", "memories", "packages")
# Unless each has a rule, Codex makes these in every writable folder, to mount them read-only.
# For a writable file it tries to as well, and then fails every command.
_PLACEHOLDERS = (".git", ".agents", ".aws", ".codex")


def thread_options(request: TurnRequest) -> tuple[Json, Json]:
    """What to add to a thread's options, and to its settings."""
    if not request.sandbox:
        is_read_only = request.one_shot or request.mode is Mode.PLAN
        return {"sandbox": "read-only" if is_read_only else "danger-full-access"}, {}
    (cli.config_folder() / "shell_snapshots").mkdir(parents=True, exist_ok=True)
    policy = request.sandbox.revealing(cli.config_folder() / name for name in _FOR_COMMANDS)
    rules = _as_codex_can_apply(policy, request.also_readable)
    writable = [path for path, access in rules.items() if access is Access.WRITE]
    unwanted = {folder / name: Access.WRITE for folder in writable for name in _PLACEHOLDERS}
    # A trusted repository's settings for Codex can start commands outside the sandbox.
    unwanted.pop(request.directory / ".codex" if request.trusted else Path(), None)
    filesystem = {str(path): access.value for path, access in (unwanted | rules).items()}
    has_network = request.mode is Mode.AUTO and not request.one_shot
    profile = {"filesystem": {":root": "read", **filesystem}, "network": {"enabled": has_network}}
    variables = {**dict.fromkeys(policy.withheld & os.environ.keys(), ""), **policy.environment}
    settings = {f"shell_environment_policy.set.{name}": each for name, each in variables.items()}
    return {}, {"default_permissions": _PROFILE, f"permissions.{_PROFILE}": profile, **settings}


def _as_codex_can_apply(policy: Policy, attachments: Sequence[Path]) -> dict[Path, Access]:
    """Codex can open a path inside a hidden folder only for writing, and not for reading alone."""
    for folder in attachments:  # so that the data folder can stay hidden as a whole
        policy = policy.with_rules(Access.WRITE, [folder]).with_rules(Access.READ, folder.iterdir())
    rules = policy.effective_rules()
    for opening in [path for path, access in rules.items() if access is Access.READ]:
        above = next((each for each in opening.parents if each in rules), None)
        # Hide all that lies beside the way to it, instead of the folder that holds it.
        while above and above != opening and rules[above] is Access.NONE:
            del rules[above]
            beside = (each for each in above.iterdir() if not each.is_symlink())
            rules = dict.fromkeys(beside, Access.NONE) | rules
            above /= opening.relative_to(above).parts[0]
    return rules
