"""Makes the C library give large blocks of memory back as soon as they are freed."""

import ctypes
import sys
from contextlib import suppress

_M_MMAP_THRESHOLD = -3
_LARGE_BYTES = 2**19


def return_large_blocks() -> None:
    """By default, glibc keeps up to 64 MB for each thread that has freed a large block."""
    if sys.platform == "linux":
        with suppress(AttributeError, OSError):  # another C library
            ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
