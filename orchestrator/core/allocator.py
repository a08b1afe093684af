"""Makes the C library give memory back once it is freed."""

import ctypes
import sys
from contextlib import suppress

_M_MMAP_THRESHOLD, _M_ARENA_MAX = -3, -8
_LARGE_BYTES = 2**18
_HEAPS = 2  # the GIL lets only one thread allocate at a time anyway


def return_freed_memory() -> None:
    """Tune glibc, which by default keeps up to 64 MB for each thread that freed a large block."""
    if sys.platform == "linux":
        with suppress(AttributeError, OSError):  # another C library
            mallopt = ctypes.CDLL(None).mallopt
            mallopt(_M_MMAP_THRESHOLD, _LARGE_BYTES)
            mallopt(_M_ARENA_MAX, _HEAPS)
