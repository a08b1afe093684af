"""The person's shells. They live in the web process, and outlast any socket that shows them."""

import asyncio
import itertools
import os
import pwd
import secrets
from contextlib import suppress
from typing import Protocol

import psutil
from django.conf import settings
from ptyprocess import PtyProcess

from orchestrator.core import pseudo_terminal
from orchestrator.core.errors import Refusal
from orchestrator.core.processes import UNREADABLE, Owner
from tasks.places import Place

MOST_SHELLS = 32
SCROLLBACK_BYTES = 2**20
MOST_INPUT_BYTES = 8 * 2**20
# Stop reading while every viewer is this far behind, so that output ends soon after a Ctrl-C.
_MOST_BEHIND = 128 * 1024
# Heavy output is read in bursts of this size, with pauses that free the event loop for other work.
_BURST_BYTES, _BURST_PAUSE_SECONDS = 64 * 1024, 0.01

_open: dict[str, "Shell"] = {}


class Viewer(Protocol):
    shown: int  # how much of the output its browser has drawn
    has_news: asyncio.Event


def all_open() -> list["Shell"]:
    return list(_open.values())


def get(shell_id: str) -> "Shell | None":
    return _open.get(shell_id)


def _owner(place_key: str, shell_id: str = "") -> Owner:
    return Owner(settings.HOME, f"web/{place_key}/{shell_id}".rstrip("/"))


def end_all_in(place: Place) -> None:
    """End the shells in a worktree or checkout. Other processes find them through their `Owner`."""
    for shell in all_open():
        if shell.place_key == place.key:
            shell.end()
    _owner(place.key).end_processes(grace=0.2)


def spawn(place: Place, rows: int, columns: int) -> "Shell":
    """Start a shell. This blocks, so call it in a thread, then `Shell.begin` in the event loop."""
    if len(_open) >= MOST_SHELLS:
        raise Refusal("too_many", f"{MOST_SHELLS} shells are open. Close one first.")
    folder, shell_id = place.folder(), secrets.token_hex(8)
    program = os.environ.get("SHELL") or pwd.getpwuid(os.getuid()).pw_shell or "/bin/sh"
    env = place.environment() | _owner(place.key, shell_id).environment
    try:
        process = pseudo_terminal.spawn([program], folder, env, (rows, columns))
    except OSError as error:
        raise Refusal(
            "no_shell", f"Your shell, {program}, could not be started: {error}"
        ) from error
    taken = {shell.number for shell in all_open() if shell.place_key == place.key}
    number = next(each for each in itertools.count(1) if each not in taken)
    return Shell(shell_id, place.key, number, process)


class Shell:
    def __init__(self, shell_id: str, place_key: str, number: int, process: PtyProcess) -> None:
        self.id, self.place_key, self.number = shell_id, place_key, number
        self.viewers: set[Viewer] = set()
        self.has_ended = False
        self.written = 0  # the total bytes of output so far
        self._process, self._owner = process, _owner(place_key, shell_id)
        self._owner.note_session(process.pid)
        self._root = psutil.Process(process.pid)
        self._scrollback, self._input = bytearray(), bytearray()
        self._room, self._readable = asyncio.Event(), asyncio.Event()

    def begin(self) -> None:
        os.set_blocking(self._process.fd, False)
        _open[self.id] = self
        self._pump = asyncio.create_task(self._run())

    @property
    def is_busy(self) -> bool:
        """Whether a command is running in it."""
        with suppress(*UNREADABLE):
            return bool(psutil.Process(self._process.pid).children())
        return False

    def output_from(self, position: int, most: int) -> tuple[int, bytes]:
        """Output from `position`, and its real start, which is later if the scrollback lost it."""
        oldest = self.written - len(self._scrollback)
        start = position if oldest <= position <= self.written else oldest
        return start, bytes(self._scrollback[start - oldest : start - oldest + most])

    def note_progress(self) -> None:
        self._room.set()

    def type(self, keys: bytes) -> None:
        if not self.has_ended and len(self._input) + len(keys) <= MOST_INPUT_BYTES:
            self._input += keys
            self._write()

    def resize(self, rows: int, columns: int) -> None:
        if not self.has_ended:
            self._process.setwinsize(rows, columns)

    def end(self) -> None:
        """End the shell and every process that it started. This blocks."""
        # Name the shell's process too: after `exec env -i`, its environment no longer has the
        # owner.
        self._owner.end_processes(grace=0.2, also=self._root)

    def _write(self) -> None:
        loop, descriptor = asyncio.get_running_loop(), self._process.fd
        with suppress(OSError):  # the terminal's input buffer is full, or the shell has ended
            del self._input[: os.write(descriptor, self._input[:4096])]
        if self._input:
            loop.add_writer(descriptor, self._write)
        else:
            loop.remove_writer(descriptor)

    async def _run(self) -> None:
        try:
            while await self._read_some():
                pass
        finally:
            asyncio.get_running_loop().remove_writer(self._process.fd)
            self.has_ended = True
            del _open[self.id]
            self._tell_viewers()
        await asyncio.to_thread(self.end)  # end the shell's background processes
        await asyncio.to_thread(self._process.close)

    async def _read_some(self) -> bool:
        while (
            self.viewers and min(self.written - each.shown for each in self.viewers) > _MOST_BEHIND
        ):
            self._room.clear()
            await self._room.wait()
        has_exited = not await self._wait_for_output()
        burst = bytearray()
        try:
            while len(burst) < _BURST_BYTES and (piece := os.read(self._process.fd, _BURST_BYTES)):
                burst += piece
            is_open = bool(burst)
        except BlockingIOError:
            is_open = not has_exited
        except OSError:
            is_open = False
        self.written += len(burst)
        self._scrollback += burst
        del self._scrollback[:-SCROLLBACK_BYTES]
        if burst:
            self._tell_viewers()
        if len(burst) > 2048:
            await asyncio.sleep(_BURST_PAUSE_SECONDS)
        return is_open

    async def _wait_for_output(self) -> bool:
        """False if the shell has exited, even if a background job still holds the terminal open."""
        loop = asyncio.get_running_loop()
        self._readable.clear()
        loop.add_reader(self._process.fd, self._readable.set)
        try:
            async with asyncio.timeout(1):
                return await self._readable.wait()
        except TimeoutError:
            return bool(self._process.isalive())
        finally:
            loop.remove_reader(self._process.fd)

    def _tell_viewers(self) -> None:
        for viewer in self.viewers:
            viewer.has_news.set()
