"""A service's output, in a file that never grows past a limit. The web process follows it."""

import os
from pathlib import Path

from orchestrator.core.text import without_terminal_codes

MOST_BYTES = 2**20
_KEPT_BYTES = 256 * 1024


def tail(file: Path) -> str:
    last = file.read_bytes()[-2000:] if file.exists() else b""
    return without_terminal_codes(last.decode(errors="replace"))


class LogWriter:
    """Writes a log. Starting or trimming replaces the file, which tells readers to start over."""

    def __init__(self, file: Path) -> None:
        self._file = file
        file.parent.mkdir(exist_ok=True)
        self._replace(b"")

    def write(self, data: bytes) -> None:
        if self._size + len(data) > MOST_BYTES:
            self._replace((self._file.read_bytes() + data)[-_KEPT_BYTES:].partition(b"\n")[2])
        elif data:
            with self._file.open("ab") as log:
                self._size += log.write(data)

    def _replace(self, content: bytes) -> None:
        fresh = self._file.with_suffix(".new")
        self._size = fresh.write_bytes(content)
        fresh.replace(self._file)


class LogReader:
    def __init__(self, file: Path) -> None:
        self._file = file
        # Held open, so that no later file can be given the same inode.
        self._descriptor: int | None = None

    def read(self) -> tuple[bool, bytes]:
        """Whether the log has started over, and what is new in it."""
        try:
            now = self._file.stat()
            is_new = self._descriptor is None or not os.path.samestat(
                now, os.fstat(self._descriptor)
            )
            if self._descriptor is None or is_new:
                self.close()
                self._descriptor = os.open(self._file, os.O_RDONLY)
        except FileNotFoundError:
            return False, b""
        return is_new, os.read(self._descriptor, MOST_BYTES)

    def close(self) -> None:
        if self._descriptor is not None:
            os.close(self._descriptor)
            self._descriptor = None
