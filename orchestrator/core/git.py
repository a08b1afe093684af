"""Runs git: with a time limit, with no prompts, and only in the folder that was named."""

import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import git as gitpython
from django.db import connection

from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner, current_owner

OLDEST_VERSION = (2, 38)
QUICK_SECONDS = 60
SLOW_SECONDS = 600  # for commands that check files out or run the repository's hooks
ANY_STATUS = range(-64, 256)

_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_EDITOR": "true",
    "GCM_INTERACTIVE": "never",
}


class GitError(Refusal):
    def __init__(self, command: str, detail: str) -> None:
        self.detail = detail.strip()[-4000:]
        super().__init__("git_failed", f"git {command} failed: {self.detail}")


@dataclass(frozen=True)
class Output:
    status: int
    data: bytes
    errors: str

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace").removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """The output of a command run with -z."""
        return self.data.decode(errors="replace").split("\0")[:-1]


def run(
    folder: Path,
    command: str,
    *arguments: str,
    stdin: str = "",
    config: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = QUICK_SECONDS,
    accept: Collection[int] = (0,),
) -> Output:
    if connection.in_atomic_block:
        raise RuntimeError("git must not run inside a transaction.")
    settings = {"core.quotePath": "false", **(config or {})}
    options = [part for item in settings.items() for part in ("-c", "=".join(item))]
    owner = current_owner.get()
    with tempfile.TemporaryFile() as source:
        source.write(stdin.encode())
        source.seek(0)
        # -C, because GitPython runs in our own directory when the one it is given is gone.
        # A session of its own leaves ssh and gpg no terminal to prompt on.
        running = gitpython.Git("/").execute(
            ["git", "-C", str(folder), *options, command, *arguments],
            as_process=True,
            istream=source,
            env={**_ENVIRONMENT, **(owner.environment if owner else {}), **(env or {})},
            start_new_session=True,
        )
    assert running.proc
    output = _wait(running.proc, command, timeout, owner)
    if output.status not in accept:
        raise GitError(command, output.errors or output.text or f"exit status {output.status}")
    return output


def _wait(
    process: subprocess.Popen[bytes], command: str, timeout: float, owner: Owner | None
) -> Output:
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline and not (owner and owner.cancelled.is_set()):
        had_exited = process.poll() is not None
        try:
            data, errors = process.communicate(timeout=0.1)
        except subprocess.TimeoutExpired as so_far:
            if not had_exited:
                continue
            # Git is done, but a daemon that a hook left behind holds its pipes open.
            data, errors = so_far.stdout or b"", so_far.stderr or b""
        return Output(process.returncode, data, errors.decode(errors="replace"))
    _end(process)
    late = time.monotonic() >= deadline
    raise GitError(command, f"it did not finish in {timeout:g} seconds." if late else "stopped.")


def _end(process: subprocess.Popen[bytes]) -> None:
    # SIGTERM first, on which git removes its lock files.
    for stop in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, stop)
            process.wait(timeout=1)


def require_supported_version() -> None:
    reported = run(Path("/"), "version").text
    if tuple(map(int, re.findall(r"\d+", reported)[:2])) < OLDEST_VERSION:
        needed = ".".join(map(str, OLDEST_VERSION))
        raise Refusal("old_git", f"Orchestrator needs git {needed} or newer, but has {reported}.")
