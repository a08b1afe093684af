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
from orchestrator.core.text import storable, without_terminal_codes

TAIL_BYTES = 30_000
_MOST_FILE_BYTES = 64 * 2**20


def arguments(command: str) -> list[str]:
    """The outer shell stays, so a program that rewrites its environment is still found by it."""
    return ["bash", "-c", 'bash -e -c "$0"; exit', command]


def _ending_at_a_failed_line(script: str) -> str:
    """Even under -e, bash goes on past a line that `&&` cut short, so we test each status."""
    *lines, last = script.split("\n")
    done, pending = [], ""
    for line in lines:
        pending += f"{line}\n"
        if _is_whole(pending):
            done.append(f"{pending}(exit $?); ")
            pending = ""
    return "".join([*done, pending, last])


def _is_whole(lines: str) -> bool:
    """Not in the middle of a block, a string or a here-document."""
    parsed = subprocess.run(["bash", "-n"], input=lines.encode(), capture_output=True)
    return not (parsed.returncode or parsed.stderr or lines.endswith("\\\n"))


def run(
    command: str,
    folder: Path,
    env: Mapping[str, str],
    owner: Owner,
    *,
    seconds: float,
    show: Callable[[str], None],
) -> int | None:
    """Its exit status, or None if the time ran out or its owner was cancelled."""
    with tempfile.TemporaryFile() as log:
        fcntl.fcntl(log, fcntl.F_SETFL, os.O_APPEND)
        process = subprocess.Popen(
            arguments(_ending_at_a_failed_line(command)),
            cwd=folder,
            env={**env, **owner.environment},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
        deadline, shown, status = time.monotonic() + seconds, "", None
        while status is None and time.monotonic() < deadline and not owner.cancelled.is_set():
            with suppress(subprocess.TimeoutExpired):
                status = process.wait(timeout=0.2)
            if (text := _tail(log.fileno())) and text != shown:
                show(shown := text)
        if status is None:
            owner.end_processes()
            process.wait()
    return status


def _tail(log: int) -> str:
    size = os.fstat(log).st_size
    tail = os.pread(log, TAIL_BYTES, max(0, size - TAIL_BYTES))
    if size > _MOST_FILE_BYTES:
        os.ftruncate(log, 0)
    lines = without_terminal_codes(tail.decode(errors="replace")).split("\n")
    # A progress bar redraws its line after a carriage return.
    return storable("\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines))
