"""Gives a worktree what the person's checkout has and git does not pass on: keys and hooks."""

import os
import re
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

from agents.tool_use import is_inside
from orchestrator.core import git, git_hooks, repository, trees
from worktrees import setup_hooks

_MOST_FILES = 200
# Git's own entries in its folder, and those of tools (LFS, annex) that worktrees already share.
_GITS_OWN = re.compile(
    r"[A-Z_]+(\..*)?|.*\.lock|(gc|sharedindex|config)\..*|(rebase-|fsmonitor|orchestrator).*|"
    r"annex|branches|commondir|config|description|gitdir|hooks|index|info|lfs|locked|logs|modules|"
    r"objects|packed-refs|refs|reftable|remotes|rr-cache|sequencer|shallow|svn|worktrees"
)


def link_filter_state(original: Path, folder: Path) -> bool:
    """Link filter keys, such as git-crypt's, into the worktree. Returns whether any is new.

    A filter looks for its key in each worktree's own git folder. Each file is linked separately, so
    no key is copied into the trash or a backup, and deleting a worktree's key deletes only a link.
    """
    source, own = repository.git_dir(original), repository.git_dir(folder)
    tops = [each for each in source.iterdir() if not _GITS_OWN.fullmatch(each.name)]
    files = (each for top in tops for each in islice(chain([top], top.rglob("*")), _MOST_FILES))
    links = {own / each.relative_to(source): each for each in files if each.is_file()}
    missing = {link: target for link, target in links.items() if not link.exists()}
    if not missing or not set(repository.filters(original)) - {"lfs"}:
        return False
    for link, target in missing.items():
        link.parent.mkdir(parents=True, exist_ok=True)
        link.unlink(missing_ok=True)  # a broken link to where the repository used to be
        link.symlink_to(target)
    return True


@dataclass(frozen=True)
class HookNeeds:
    to_copy: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)


def hooks_for(original: Path, folder: Path) -> HookNeeds:
    """What it takes for commits made in the worktree to run the repository's hooks.

    Git looks for a relative core.hooksPath in each worktree. Husky's is generated and ignored, so a
    new worktree lacks it, and git would silently run no hook.
    """
    hooks = git_hooks.find_hooks(original)
    if installed := setup_hooks.in_place_of(hooks, folder):
        return HookNeeds(environment=_point_at(folder, Path(installed.config["core.hooksPath"])))
    _settings_file(folder).unlink(missing_ok=True)
    named = os.path.normpath(hooks.named_folder)
    if not hooks.events or not hooks.named_folder or Path(named).is_absolute():
        return HookNeeds()
    if named.split("/")[0] not in (".", "..", ".git"):

        def lacking(*options: str) -> list[str]:
            asked = ("-z", "--others", "--exclude-standard", *options, "--", trees.literal(named))
            listed = git.run(original, "ls-files", *asked).fields[:_MOST_FILES]
            files = (
                each for each in listed if (original / each).is_file() and is_inside(folder, each)
            )
            return [each for each in files if not os.path.lexists(folder / each)]

        # Copy only ignored hooks: any other copy would show in the diff.
        if not lacking() and ((ignored := lacking("--ignored")) or (folder / named).is_dir()):
            return HookNeeds(to_copy=ignored)
    return HookNeeds(environment=_point_at(folder, original / named))


def _point_at(folder: Path, hooks: Path) -> dict[str, str]:
    """Variables that set core.hooksPath for this worktree only, not for repositories tests make."""
    git.run(folder, "config", f"--file={_settings_file(folder)}", "core.hooksPath", str(hooks))
    return git.as_variable(hook_settings(folder))


def hook_settings(folder: Path) -> dict[str, str]:
    return {f"includeIf.gitdir:{repository.git_dir(folder)}.path": str(_settings_file(folder))}


def _settings_file(folder: Path) -> Path:
    return repository.git_dir(folder) / "orchestrator-hooks"
