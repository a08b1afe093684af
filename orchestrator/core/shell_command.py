"""Runs one of a project's commands to its end, and reports the tail of its output as it comes."""

import fcntl
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from orchestrator.core.processes import Owner
from orchestrator.core.sandbox import launching
from orchestrator.core.sandbox.policy import Policy
from orchestrator.core.text import storable, without_terminal_codes

TAIL_BYTES = 30_000
_MOST_FILE_BYTES = 64 * 2**20


def arguments(command: str, policy: Policy | None) -> list[str]:
    """Keep an outer shell as parent, so we can still find a program that clears its environment."""
    return [*launching.prefix(policy), "bash", "-c", 'bash -e -c "$0"; exit', command]


def strict(script: str) -> str:
    """The script, made to fail in the two cases that `bash -e` lets pass.

    Those are a pipe such as `pytest | tee log`, and a line that `&&` cuts short.
    """
    *lines, last = script.split("\n")
    done, pending = ["set -o pipefail; "], ""
    for line in lines:
        pending += f"{line}\n"
        if _is_whole(pending):
            done.append(f"{pending}(exit $?); ")
            pending = ""
    return "".join([*done, pending, last])


def _is_whole(lines: str) -> bool:
    """Whether the lines are complete commands: an open block or string would swallow the `}`."""
    parse_only, block = ["bash", "-O", "extglob", "-n"], f"{{ :\n{lines}}}"
    parsed = subprocess.run(parse_only, input=block.encode(), capture_output=True, timeout=60)
    return not parsed.returncode


def run(
    command: str,
    folder: Path,
    env: Mapping[str, str],
    owner: Owner,
    policy: Policy | None,
    *,
    seconds: float,
    show: Callable[[str], None],
) -> int | None:
    """Run the command. Returns its exit status, or None on a timeout or if `owner` is cancelled."""
    with tempfile.TemporaryFile() as log:
        fcntl.fcntl(log, fcntl.F_SETFL, os.O_APPEND)
        process = subprocess.Popen(
            arguments(command, policy),
            cwd=folder,
            env={**env, **owner.environment},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        owner.note_session(process.pid)
        deadline, shown, status = time.monotonic() + seconds, "", None
        try:
            while status is None and time.monotonic() < deadline and not owner.cancelled.is_set():
                with suppress(subprocess.TimeoutExpired):
                    status = process.wait(timeout=0.2)
                    owner.note_session(process.pid)  # what it left running ends with its owner
                if (text := _tail(log.fileno())) and text != shown:
                    show(shown := text)
        finally:
            if status is None:
                owner.end_child(process)
    return status


def _tail(log: int) -> str:
    size = os.fstat(log).st_size
    tail = os.pread(log, TAIL_BYTES, max(0, size - TAIL_BYTES))
    if size > _MOST_FILE_BYTES:
        os.ftruncate(log, 0)
    lines = without_terminal_codes(tail.decode(errors="replace")).split("\n")
    # A progress bar redraws its line after a carriage return.
    return storable("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))
