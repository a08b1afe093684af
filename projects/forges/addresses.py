"""Reads where a git remote's URL points."""

import os
import re
import shlex
import subprocess
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from orchestrator.core import git

_LIKE_SCP = re.compile(r"(?:[^@/]+@)?(\w[\w.-]*):(?!//)(.+)")


@dataclass(frozen=True)
class Address:
    host: str
    path: str  # without the slashes around it, or .git
    port: int | None = None  # of its web site, which an SSH address does not tell
    is_ssh: bool = False

    @property
    def repository(self) -> str:
        return "/".join(self.path.split("/")[-2:])


def parse(url: str) -> Address | None:
    """None for a local path."""
    if short := _LIKE_SCP.fullmatch(url):
        return Address(short[1].lower(), _trimmed(short[2]), is_ssh=True)
    with suppress(ValueError):
        if (parts := urlsplit(url)).hostname and not parts.hostname.startswith("-"):
            is_web = parts.scheme in ("http", "https")
            port = (parts.port or (443 if parts.scheme == "https" else 80)) if is_web else None
            return Address(parts.hostname, _trimmed(parts.path), port, is_ssh=not is_web)
    return None


def _trimmed(path: str) -> str:
    return path.strip("/").removesuffix(".git")


def of_remote(folder: Path, remote: str, *, for_push: bool = False) -> Address | None:
    """As git would contact it or, if `insteadOf` leads to a local mirror, as it is written."""
    used = git.run(folder, "remote", "get-url", *["--push"] * for_push, "--", remote).text
    found = parse(used) or parse(_setting(folder, f"remote.{remote}.url"))
    if found and found.is_ssh:
        return Address(_real_host(folder, found.host), found.path, is_ssh=True)
    return found


def _setting(folder: Path, name: str) -> str:
    return git.run(folder, "config", "--get", name, accept=(0, 1)).text


def _real_host(folder: Path, alias: str) -> str:
    """The host that the person's SSH settings give for this name. This makes no connection."""
    command = os.environ.get("GIT_SSH_COMMAND") or _setting(folder, "core.sshCommand") or "ssh"
    with suppress(subprocess.SubprocessError):
        settings = subprocess.run(
            f"{command} -G {shlex.quote(alias)}",
            shell=True,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=5,
        ).stdout
        if host := re.search(r"^hostname (\S+)", settings, re.MULTILINE):
            return host[1].lower()
    return alias
