"""Recognises a full disk, and keeps a little room back for recording that it is full."""

import errno
import os
import shutil
import sqlite3
from contextlib import suppress
from pathlib import Path

from django.conf import settings

RESERVE_BYTES = 4 * 2**20
_PIECE_BYTES = 2**19
_NEXT_TO_NOTHING = 2**16
_POSTGRESQL_DISK_FULL = "53100"
# SQLite reports a quota, or no room for its shared memory, as a failed write.
_SQLITE_CODES = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
_ERRNOS = (errno.ENOSPC, errno.EDQUOT)
_WORDS = ("no space left on device", "disk quota exceeded", "disc quota exceeded")


def is_full_error(error: BaseException | None) -> bool:
    """Whether a full disk caused this error, or one that led to it."""
    while error:
        if (
            getattr(error, "sqlite_errorcode", None) in _SQLITE_CODES
            or getattr(error, "sqlstate", None) == _POSTGRESQL_DISK_FULL
            or getattr(error, "errno", None) in _ERRNOS
        ):
            return True
        error = error.__cause__
    return False


def is_full() -> bool:
    with suppress(OSError):
        usage = shutil.disk_usage(settings.HOME.path)
        return usage.total > 0 and usage.free < _NEXT_TO_NOTHING  # some mounts report no sizes
    return False


def is_full_message(complaint: str) -> bool:
    """Whether a full disk explains another program's failure. Its output often does not say so."""
    return is_full() or any(words in complaint.lower() for words in _WORDS)


def _reserve() -> Path:
    path: Path = settings.HOME.locks / "reserve"
    return path


def fill_reserve() -> None:
    """Refill the reserve file, taking at most a quarter of the free space."""
    with (
        suppress(OSError),
        os.fdopen(os.open(_reserve(), os.O_WRONLY | os.O_CREAT, 0o600), "wb") as file,
    ):
        held = file.seek(0, os.SEEK_END)
        if (missing := RESERVE_BYTES - held) > 0:
            room = shutil.disk_usage(settings.HOME.path).free // 4
            file.write(os.urandom(min(missing, room)))  # zeros might be compressed to nothing


def release_some_reserve() -> None:
    """Free one piece of the reserve, not all: whatever filled the disk may take that space too."""
    with suppress(OSError):
        os.truncate(_reserve(), max(0, _reserve().stat().st_size - _PIECE_BYTES))
