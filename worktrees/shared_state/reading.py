"""What all worktrees of a repository share with the person's checkout, and how that has changed."""

import hashlib
import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from orchestrator.core import git, git_hooks, repository

MOST_FILE_BYTES = 2**20
# Git LFS writes these settings whenever it runs.
_BOOKKEEPING = re.compile(r"lfs\.(repositoryformatversion|.+\.(access|locksverify))")

# A file's permissions and its bytes as Latin-1, or no permissions and a link's target.
Content = list[Any] | None


@dataclass(frozen=True)
class State:
    """The shared state at one moment. It is saved as JSON, so it uses only JSON's types."""

    hook_folders: list[str]
    settings: dict[str, Content]
    files: dict[str, Content]
    stash: dict[str, str] | None  # each entry's subject by its commit, the newest first


@dataclass(frozen=True)
class Change:
    kind: Literal["stash", "setting", "file"]
    name: str  # a stash entry's commit, a setting's name, or a path
    before: Any
    after: Any
    file: str = ""  # for a setting, the config file that holds it

    @property
    def mark(self) -> str:
        """A digest that is the same for this change and for its reverse."""
        values = sorted(map(json.dumps, (self.before, self.after)))
        return hashlib.sha256(json.dumps([self.name, self.file, values]).encode()).hexdigest()[:16]

    def __str__(self) -> str:
        deed = "added" if not self.before else "changed" if self.after else "removed"
        if self.kind == "stash":
            way = "taken from" if self.before else "added to"
            return f"“{self.before or self.after}” was {way} your stash ({self.name[:8]})"
        if self.kind == "setting":
            return f"the git setting {self.name} was {deed} in {self.file}"
        return f"{self.name} was {deed}"


def read(original: Path, like: State | None = None) -> State:
    """Read the shared state. If `like` is given, look for hooks in the same folders as it did."""
    common = repository.common_dir(original)
    folders = like.hook_folders if like else _hook_folders(original, common)
    hooks = (each for folder in folders if Path(folder).is_dir() for each in Path(folder).iterdir())
    redirect = repository.git_dir(original) / "commondir"
    files = [common / "info/exclude", common / "info/attributes", redirect, *hooks]
    xdg = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    settings = [
        common / "config",
        repository.git_dir(original) / "config.worktree",
        Path(os.environ.get("GIT_CONFIG_GLOBAL") or Path.home() / ".gitconfig"),
        xdg / "git/config",
    ]
    return State(
        folders,
        {str(each.resolve()): content_of(each.resolve()) for each in settings},
        {str(each): content_of(each) for each in files if each.suffix != ".sample"},
        stash_of(original),
    )


def _hook_folders(original: Path, common: Path) -> list[str]:
    """Hook folders to watch. Skips one in the person's files, which changes with their branch."""
    folders = [common / "hooks"]
    with suppress(git.GitError):
        named = Path(git_hooks.find_hooks(original).config["core.hooksPath"])
        folders += [] if named.is_relative_to(original) else [named]
    return list(dict.fromkeys(map(str, folders)))


def content_of(file: Path) -> Content:
    with suppress(OSError):
        found = file.lstat()
        if stat.S_ISLNK(found.st_mode):
            return [None, str(file.readlink())]
        if stat.S_ISREG(found.st_mode) and found.st_size <= MOST_FILE_BYTES:
            return [stat.S_IMODE(found.st_mode), file.read_bytes().decode("latin-1")]
    return None


def stash_of(original: Path) -> dict[str, str] | None:
    """Each stash entry's subject by its commit, or None if git fails."""
    common = repository.common_dir(original)
    if not repository.uses_reftable(common) and not (common / "logs/refs/stash").exists():
        return {}
    with suppress(git.GitError):
        listed = git.run(original, "stash", "list", "--no-show-signature", "--format=%H %gs").text
        return dict(line.partition(" ")[::2] for line in listed.splitlines())
    return None


def changes(original: Path, before: State, after: State, branch: str) -> Iterator[Change]:
    """What changed between two states. New stash entries count only if made on `branch`."""
    if before.stash is not None and after.stash is not None:
        for commit, subject in reversed(before.stash.items()):
            if commit not in after.stash:
                yield Change("stash", commit, subject, None)
        for commit, subject in after.stash.items():
            if commit not in before.stash and f"on {branch.lower()}:" in subject.lower():
                yield Change("stash", commit, None, subject)
    for path in sorted(before.files.keys() | after.files.keys()):
        old, new = before.files.get(path), after.files.get(path)
        # Git LFS installs its own hooks whenever it runs.
        is_lfs_hook = not old and new and "\ngit lfs " in new[1]
        if old != new and not is_lfs_hook:
            yield Change("file", path, old, new)
    for path, old in before.settings.items():
        if old != (new := after.settings.get(path, old)):
            yield from _setting_changes(original, path, old, new)


def _setting_changes(
    original: Path, path: str, before: Content, after: Content
) -> Iterator[Change]:
    old, new = settings_in(before), settings_in(after)
    if old is None or new is None:
        yield Change("file", path, before, after)
        return
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) == new.get(name) or _BOOKKEEPING.fullmatch(name):
            continue
        # A branch's settings come with its first push, and go when it is deleted or renamed.
        branch = re.fullmatch(r"branch\.(.+)\.[^.]+", name)
        if not branch or (name in old and repository.branch_tip(original, branch[1])):
            yield Change("setting", name, old.get(name), new.get(name), path)


def settings_in(content: Content) -> dict[str, list[str]] | None:
    """Each setting's values in a git config file, or None if git cannot parse it."""
    text = os.fsdecode(content[1].encode("latin-1")) if content else ""
    # The person's global settings may be the very file that is broken.
    alone = {"GIT_CONFIG_GLOBAL": os.devnull}
    listed = git.run(
        Path("/"), "config", "--file=-", "-z", "--list", stdin=text, env=alone, accept=(0, 128)
    )
    found: dict[str, list[str]] = {}
    for name, has_value, value in (each.partition("\n") for each in listed.paths):
        found.setdefault(name, []).append(value if has_value else "true")
    return None if listed.status else found
