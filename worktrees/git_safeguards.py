"""Keeps our own git commands from running a worktree's code outside its sandbox.

Git itself stays outside, where it can sign, fetch and write our refs. Each hook, filter and merge
driver that it would start is replaced by a script that starts the same thing inside.
"""

import os
import re
import shlex
import time
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

from django.conf import settings

from orchestrator.core import git, git_hooks, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.git import Safeguards
from orchestrator.core.sandbox import launching
from orchestrator.core.sandbox.policy import Policy
from worktrees import confinement
from worktrees.models import Checkout

_RUN_NOTHING = (
    *("config", "rev-parse", "rev-list", "merge-base", "log", "show-ref", "for-each-ref"),
    *("cat-file", "diff-tree", "commit-tree"),
)
_COMMAND_SETTINGS = (
    r"^(filter\..+\.(clean|smudge|process)|merge\..+\.driver|hook\..+\.command|core\.fsmonitor)$"
)
# Git LFS runs nothing of the worktree's, and needs the person's logins to fetch.
_GIT_LFS = re.compile(r"git[ -]lfs (filter-process|clean|smudge)( --skip)?( --)?( %f)?")
_PLACEHOLDER = re.compile("%[%fOABLPSXY]")
_REREAD_SECONDS = 2  # for the person's global settings; the repository's own are never stale


def for_command(folder: Path, command: Sequence[str], asked: Mapping[str, str]) -> Safeguards:
    if os.path.lexists(redirect := folder / ".git/commondir"):
        # Git never makes this file here. It would swap the repository's settings for others.
        raise git.GitError(command[0], f"{redirect} does not belong there. Remove it.")
    is_ours = any(map(folder.is_relative_to, (settings.HOME.worktrees, settings.HOME.checks)))
    if not is_ours or command[0] in _RUN_NOTHING:
        return Safeguards()
    if command[0] == "status" and repository.SKIP_SUBMODULES not in command:
        # It runs git in each nested repository, whose settings the agent may have written.
        return Safeguards(prefix=launching.prefix(_policy_at(folder)))
    hooks = Path(asked.get("core.hooksPath", os.devnull))
    events, commands = git_hooks.names_in(hooks), _commands(folder, _version_of_settings(folder))
    found = {"core.hooksPath": str(hooks) if events else os.devnull}
    if (events or commands) and (policy := _policy_at(folder)):
        prefix = launching.prefix(policy)
        runnable = [name for name in events if os.access(hooks / name, os.X_OK)]
        # Through a shell, which like git runs a hook that has no #! line.
        scripts = {name: [*prefix, "sh", "-c", '"$0" "$@"', str(hooks / name)] for name in runnable}
        written = launching.write_scripts(policy, {**scripts, "confined": prefix})
        found["core.hooksPath"] = str(written)
        found |= {name: _confined(written / "confined", name, each) for name, each in commands}
    return Safeguards(found)


def for_an_agents_cli(folder: Path) -> dict[str, str]:
    """The variables that do the same for the git that a CLI runs itself, outside the sandbox."""
    return git.as_variable(for_command(folder, ["diff"], {}).settings)


def _policy_at(folder: Path) -> Policy | None:
    paths = map(str, (folder, *folder.parents))
    if checkout := Checkout.objects.filter(path__in=paths).last():
        return confinement.policy_for(checkout)
    raise Refusal("no_worktree", f"{folder} belongs to no task or check.")


def _version_of_settings(folder: Path) -> Hashable:
    found = (repository.common_dir(folder) / "config").stat()
    return found.st_ino, found.st_mtime_ns, time.monotonic() // _REREAD_SECONDS


@lru_cache(maxsize=64)
def _commands(folder: Path, version: Hashable) -> list[tuple[str, str]]:
    """The settings that name a command for git to run. `version` serves only as the cache's key."""
    named = dict(repository.settings(folder, _COMMAND_SETTINGS)).items()
    return [
        (name, value)
        for name, value in named
        if value not in ("", "true", "false") and not _GIT_LFS.fullmatch(value)
    ]


def _confined(script: Path, name: str, command: str) -> str:
    """A setting's value that runs `command` through `script`."""
    if name.startswith(("hook.", "core.")):  # git appends arguments to these
        return shlex.join([str(script), "sh", "-c", f'{command} "$@"', "sh"])
    # Git fills in placeholders, such as a file's name, so those are passed as arguments.
    names = sorted(set(_PLACEHOLDER.findall(command)) - {"%%"}) if "process" not in name else []
    values = {each: f'"${number}"' for number, each in enumerate(names, 1)}
    inner = _PLACEHOLDER.sub(lambda found: values.get(found[0], found[0]), command)
    return " ".join([shlex.join([str(script), "sh", "-c", inner, "sh"]), *names])
