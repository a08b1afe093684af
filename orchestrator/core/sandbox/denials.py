"""Recognises a failure that the sandbox caused, and finds the path that would mend it."""

import os
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings

from orchestrator.core.sandbox.policy import Access, Policy, real

_REFUSED_WRITE = re.compile(
    "operation not permitted|EPERM" if sys.platform == "darwin" else "read-only file system|EROFS",
    re.IGNORECASE,
)
_REFUSED_READ = re.compile("denied|EACCES|not permitted|connect", re.IGNORECASE)
_NO_SSH_KEY = re.compile(r"Permission denied \(publickey|Host key verification failed")
_PATH = re.compile(r"""['"‘`](/[^'"’`]+)['"’`]|(?:^|[\s=(]|unix://)(/[^\s'":,;()]+)""")
_LONGEST_LINE = 2000


@dataclass(frozen=True)
class Denial:
    """What the sandbox refused. `path` is empty if no path can be offered to the person."""

    path: str = ""
    access: Access = Access.WRITE

    @property
    def sentence(self) -> str:
        if self.path:
            return f"The sandbox did not let it {self.access} {self.path}."
        return "The sandbox refused something that it tried."


def find_in(output: str, policy: Policy | None) -> Denial | None:
    """The last denial that a failed command's output reports."""
    if policy is None:
        return None
    for line in reversed(output.splitlines()):
        found = _PATH.findall(line[:_LONGEST_LINE])
        paths = [Path(quoted or bare.rstrip(".")) for quoted, bare in reversed(found)]
        if _REFUSED_WRITE.search(line):
            makes_a_folder = bool(re.search("mkdir|makedirs|director", output))
            refused = next((each for each in paths if not policy.permits(Access.WRITE, each)), None)
            return of(policy, Access.WRITE, refused, makes_a_folder) if refused else Denial()
        if _REFUSED_READ.search(line):
            for path in paths:
                if not policy.permits(Access.READ, path):
                    return of(policy, Access.READ, path)
        if _NO_SSH_KEY.search(line):
            return Denial()
    return None


def of(policy: Policy, access: Access, path: Path, may_be_a_folder: bool = True) -> Denial:
    """The denial of `path`, with the file or folder that the project could be allowed.

    Never the data folder, the home folder whole, or what a rule protects, such as the checkout.
    """
    if not str(real(path)).isprintable():  # a line break would make it two paths in the settings
        return Denial("", access)
    if rule := policy.rule_for(path):
        is_secret = policy.rules[rule] is Access.NONE and not is_ours(rule)
        return Denial(str(rule) if is_secret else "", access)
    path, home = real(path), real(Path.home())
    existing = next(each for each in (path, *path.parents) if os.path.exists(each))  # noqa: PTH110
    folder = existing if existing.is_dir() else existing.parent
    if not home.is_relative_to(folder) and folder != real(Path("/tmp")):
        return Denial(str(folder), access)
    if path == folder or not (may_be_a_folder or existing == path or path.parent != folder):
        return Denial("", access)
    return Denial(str(folder / path.relative_to(folder).parts[0]), access)


def is_ours(path: Path) -> bool:
    return any(map(path.is_relative_to, (settings.HOME.path, settings.HOME.temporary)))
