import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Self


class Access(StrEnum):
    NONE = "none"
    READ = "read"
    WRITE = "write"


@dataclass(frozen=True)
class Policy:
    """The rule with the longest matching path decides. A path with no rule can be read."""

    temporary: Path  # the command's TMPDIR
    rules: Mapping[Path, Access] = field(default_factory=dict)
    environment: Mapping[str, str] = field(default_factory=dict)
    withheld: frozenset[str] = frozenset()  # variables that the command does not inherit
    # For a path that has a rule, another file or folder to show in its place. Linux only.
    substitutes: Mapping[Path, Path] = field(default_factory=dict)

    def with_rules(self, access: Access, paths: Iterable[Path]) -> Self:
        return replace(self, rules={**self.rules, **dict.fromkeys(map(real, paths), access)})

    def revealing(self, paths: Iterable[Path]) -> Self:
        """Make those of these paths readable that are hidden."""
        hidden = [path for path in paths if self.access_to(path) is Access.NONE]
        return self.with_rules(Access.READ, hidden)

    def rule_for(self, path: Path) -> Path | None:
        return self._nearest_rule(real(path))

    def _nearest_rule(self, path: Path) -> Path | None:
        return next((each for each in (path, *path.parents) if each in self.rules), None)

    def access_to(self, path: Path) -> Access:
        return self.rules[rule] if (rule := self.rule_for(path)) else Access.READ

    def permits(self, access: Access, path: Path) -> bool:
        return self.access_to(path) in (access, Access.WRITE)

    def hidden_under(self, folder: Path) -> list[Path]:
        inside = (path for path in self.effective_rules() if path.is_relative_to(real(folder)))
        return [path for path in inside if self.rules[path] is Access.NONE]

    def effective_rules(self) -> dict[Path, Access]:
        """The rules whose paths exist and that change something, the outermost first.

        A writable folder in a writable one does count: as a mount point, it cannot be renamed.
        """
        found = {}
        for path, access in sorted(self.rules.items()):
            above = self._nearest_rule(path.parent)
            is_implied = access is not Access.WRITE and access is (
                self.rules[above] if above else Access.READ
            )
            if not is_implied and os.path.exists(path):  # noqa: PTH110 - never raises
                found[path] = access
        return found


def real(path: Path) -> Path:
    """Unlike `Path.resolve`, this does not raise on a loop of links."""
    return Path(os.path.realpath(path))
