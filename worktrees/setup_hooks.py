"""Lets a setup command install git hooks, as husky, lefthook and pre-commit do.

They write the repository's shared settings or hooks folder, which are the person's. So a setup is
shown copies of both, and what it installs there applies to its worktree alone.
"""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from orchestrator.core import folders, git, git_hooks, repository
from orchestrator.core.git_hooks import Hooks
from orchestrator.core.sandbox.policy import Access, Policy

_HOOKS, _HOOKS_PATH = "orchestrator-setup-hooks", "orchestrator-setup-hooks-path"


@contextmanager
def private_settings(policy: Policy, folder: Path) -> Iterator[Policy]:
    own, common = repository.git_dir(folder), repository.common_dir(folder)
    config, hooks = common / "config", common / "hooks"
    folders.remove(own / _HOOKS)
    shutil.copytree(hooks, own / _HOOKS, ignore_dangling_symlinks=True)
    with tempfile.TemporaryDirectory(dir=policy.temporary.parent) as scratch:
        # Git replaces its settings by a rename, so the copy needs a folder of its own. Everything
        # else in the shared folder is mounted into that.
        shutil.copy(config, scratch)
        entries = (each for each in common.iterdir() if each.suffix != ".lock")
        rules = {**dict.fromkeys(entries, Access.READ), **policy.rules, hooks: Access.WRITE}
        del rules[config]
        substitutes = {common: Path(scratch), hooks: own / _HOOKS}
        yield replace(policy, rules=rules, substitutes=substitutes)
        asked = (f"--file={scratch}/config", "--type=path", "core.hooksPath")
        (own / _HOOKS_PATH).write_bytes(
            git.run(Path("/"), "config", *asked, accept=git.ANY_STATUS).data
        )


def in_place_of(persons: Hooks, folder: Path) -> Hooks | None:
    """The hooks that the worktree's setup installed, if the person's checkout lacks any of them."""
    own = repository.git_dir(folder)
    if not (own / _HOOKS_PATH).is_file():
        return None
    named = os.fsdecode((own / _HOOKS_PATH).read_bytes()).strip()
    installed = folder / named if named else own / _HOOKS
    if persons.events.issuperset(events := git_hooks.names_in(installed)):
        return None
    return Hooks({"core.hooksPath": str(installed)}, persons.events.union(events), named)
