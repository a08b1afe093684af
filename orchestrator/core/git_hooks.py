"""A repository's git hooks, in its hooks folder and in its settings."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from orchestrator.core import git, repository


@dataclass(frozen=True)
class Hooks:
    config: Mapping[str, str]  # git settings that select exactly these hooks, in any worktree
    events: frozenset[str]
    named_folder: str = ""  # core.hooksPath, if it is set

    def run(self, folder: Path, event: str, *arguments: str) -> None:
        if event in self.events:
            asked = ("run", "--ignore-missing", event, "--", *arguments)
            git.run(folder, "hook", *asked, config=self.config, timeout=git.SLOW_SECONDS)


def find_hooks(checkout: Path, *, skipped: bool = False) -> Hooks:
    found = repository.settings(checkout, r"^(core\.hookspath|hook\..+\.event)$", "--type=path")
    configured = [(name, event) for name, event in found if name.startswith("hook.")]
    if skipped:
        off = {f"{name.removesuffix('.event')}.enabled": "false" for name, _ in configured}
        return Hooks({"core.hooksPath": os.devnull, **off}, frozenset())
    named = dict(found).get("core.hookspath")
    folder = (
        repository.common_dir(checkout) / "hooks"
        if named is None
        else checkout / (named or os.devnull)
    )
    events = frozenset([*names_in(folder), *(event for _, event in configured)])
    return Hooks({"core.hooksPath": str(folder)}, events, named or "")


def names_in(folder: Path) -> list[str]:
    return (
        sorted(each.name for each in folder.iterdir() if not each.suffix) if folder.is_dir() else []
    )
