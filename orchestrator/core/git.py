"""Runs git: with a time limit, with no prompts, and only in the folder that was named."""

import os
import re
import selectors
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import git as gitpython
from django.db import connection

from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner, current_owner

OLDEST_VERSION = (2, 38)
QUICK_SECONDS = 60
SLOW_SECONDS = 600  # for commands that check files out or run the repository's hooks
ANY_STATUS = range(256)  # excludes death by a signal (a negative status), which always raises
_PIPE_BYTES = 2**20  # no pipe holds more

_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_EDITOR": "true",
    "GCM_INTERACTIVE": "never",
    # With no translations to find, git's messages are English and the locale can stay as it is.
    "GIT_TEXTDOMAINDIR": os.devnull,
}


class GitError(Refusal):
    def __init__(self, command: str, detail: str, *, is_cut_short: bool = False) -> None:
        self.is_cut_short = is_cut_short  # by its time limit or a Stop
        self.detail = detail.strip()[-4000:]
        super().__init__("git_failed", f"git {command} failed: {self.detail}")


@dataclass(frozen=True)
class Output:
    status: int
    data: bytes
    errors: str
    is_truncated: bool = False  # git had more to say than the caller's `most_bytes`

    @property
    def text(self) -> str:
        return self.data.decode(errors="replace").removesuffix("\n")

    @property
    def fields(self) -> list[str]:
        """The output of a command run with -z, fit to show and store."""
        return self.data.decode(errors="replace").split("\0")[:-1]

    @property
    def paths(self) -> list[str]:
        """Like `fields`, but exact even for names that are not UTF-8, to pass to git or the OS."""
        return os.fsdecode(self.data).split("\0")[:-1]


@dataclass(frozen=True)
class Safeguards:
    """What keeps one git command from running a worktree's code outside its sandbox."""

    settings: Mapping[str, str] = field(default_factory=dict)
    prefix: Sequence[str] = ()


# Each is given the folder, the command with its arguments, and the caller's settings.
SAFEGUARDS: list[Callable[[Path, Sequence[str], Mapping[str, str]], Safeguards]] = []


def as_variable(settings: Mapping[str, str]) -> dict[str, str]:
    """The environment that gives git these settings, after any that ours gives it."""
    quoted = ["=".join(map(_quoted, setting)) for setting in settings.items()]
    inherited = os.environ.get("GIT_CONFIG_PARAMETERS", "")
    return {"GIT_CONFIG_PARAMETERS": " ".join([inherited, *quoted]).strip()}


def _quoted(text: str) -> str:
    return "'" + text.replace("'", r"'\''") + "'"


def nul_separated(fields: Iterable[str]) -> str:
    """The input of a command run with -z."""
    return "".join(f"{field}\0" for field in fields)


def run(
    folder: Path,
    command: str,
    *arguments: str,
    stdin: str = "",
    config: Mapping[str, str] | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float = QUICK_SECONDS,
    accept: Collection[int] = (0,),
    most_bytes: int | None = None,
) -> Output:
    """Run git and return its whole output, or raise. Past `most_bytes`, git is ended early."""
    if connection.in_atomic_block:
        raise RuntimeError("git must not run inside a transaction.")
    # With core.ignoreStat, git would overlook each later edit of a file that we check out or stage.
    settings = {"core.quotePath": "false", "core.ignoreStat": "false", **(config or {})}
    prefix: list[str] = []
    for safeguards in (hook(folder, [command, *arguments], settings) for hook in SAFEGUARDS):
        settings |= safeguards.settings
        prefix += safeguards.prefix
    options = [part for item in settings.items() for part in ("-c", "=".join(item))]
    owner = current_owner.get()
    if owner and owner.cancelled.is_set():
        raise GitError(command, "stopped.", is_cut_short=True)
    # GitPython sets both to C, which hooks and filters would inherit. Empty counts as unset.
    locale = {name: os.environ.get(name, "") for name in ("LC_ALL", "LANGUAGE")}
    with tempfile.TemporaryFile() as source:
        source.write(os.fsencode(stdin))
        source.seek(0)
        # -C, because GitPython runs in our own directory when the one it is given is gone.
        # A session of its own leaves ssh and gpg no terminal to prompt on.
        running = gitpython.Git("/").execute(
            [*prefix, "git", "-C", str(folder), *options, command, *arguments],
            as_process=True,
            istream=source,
            env={**_ENVIRONMENT, **locale, **(owner.environment if owner else {}), **(env or {})},
            start_new_session=True,
        )
    assert running.proc
    output = _wait(running.proc, command, timeout, owner, most_bytes)
    if output.status not in accept and not output.is_truncated:
        raise GitError(command, output.errors or output.text or f"exit status {output.status}")
    return output


def _wait(
    process: subprocess.Popen[bytes],
    command: str,
    timeout: float,
    owner: Owner | None,
    most_bytes: int | None,
) -> Output:
    assert process.stdout
    assert process.stderr
    deadline, data, errors = time.monotonic() + timeout, bytearray(), bytearray()
    with selectors.PollSelector() as pipes:
        pipes.register(process.stdout, selectors.EVENT_READ, data)
        pipes.register(process.stderr, selectors.EVENT_READ, errors)
        while True:
            # Once git has exited, one more read gets the rest, however long this thread stalls.
            # The pipes may never close: a daemon that a hook left behind can hold them open.
            has_exited = process.poll() is not None
            if pipes.get_map():
                _read_ready(pipes, 0 if has_exited else 0.1)
            elif not has_exited:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(timeout=0.1)
            if most_bytes is not None and len(data) > most_bytes:
                _end(process)
                return Output(0, bytes(data[:most_bytes]), "", is_truncated=True)
            if has_exited:
                return Output(process.returncode, bytes(data), errors.decode(errors="replace"))
            is_late = time.monotonic() >= deadline
            if (is_late or (owner and owner.cancelled.is_set())) and process.poll() is None:
                _end(process)
                cause = f"it did not finish in {timeout:g} seconds." if is_late else "stopped."
                raise GitError(command, cause, is_cut_short=True)


def _read_ready(pipes: selectors.BaseSelector, wait: float) -> None:
    for pipe, _ in pipes.select(wait):
        if chunk := os.read(pipe.fd, _PIPE_BYTES):
            pipe.data.extend(chunk)
        else:
            pipes.unregister(pipe.fd)


def _end(process: subprocess.Popen[bytes]) -> None:
    # Send SIGTERM first, so that git can remove its lock files.
    for stop in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
            os.killpg(process.pid, stop)
            process.wait(timeout=1)


def require_supported_version() -> None:
    reported = run(Path("/"), "version").text
    if tuple(map(int, re.findall(r"\d+", reported)[:2])) < OLDEST_VERSION:
        needed = ".".join(map(str, OLDEST_VERSION))
        raise Refusal("old_git", f"Orchestrator needs git {needed} or newer, but has {reported}.")
