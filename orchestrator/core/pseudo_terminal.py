"""Starts a program on a pseudo-terminal, as the leader of a new session."""

import fcntl
import gc
import os
import signal
import termios
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from ptyprocess import PtyProcess

# An ignored signal stays ignored across exec: Python's SIGPIPE, and whatever `nohup` left.
_RESTORED_SIGNALS = (signal.SIGPIPE, signal.SIGXFSZ, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)

# ptyprocess runs Python between fork and exec. A collection there could run a finalizer that waits
# for a lock held by one of our other threads, which the child does not have.
os.register_at_fork(after_in_child=gc.disable)


def spawn(
    arguments: list[str],
    folder: Path,
    env: Mapping[str, str],
    size: tuple[int, int],
    *,
    has_input: bool = True,
) -> PtyProcess:
    """`size` is rows and columns. Without input, a prompt fails instead of waiting for good."""

    def prepare_child() -> None:
        os.chdir(folder)  # not by `cwd`, whose failure ptyprocess does not report to the parent
        if not has_input:
            _give_up_input()
        for number in _RESTORED_SIGNALS:
            signal.signal(number, signal.SIG_DFL)

    parent = os.getpid()
    try:
        return PtyProcess.spawn(arguments, env=env, dimensions=size, preexec_fn=prepare_child)
    finally:
        if os.getpid() != parent:  # the child raised, and must not live on as a copy of the server
            os._exit(127)


def _give_up_input() -> None:
    """Detach stdin and the controlling terminal (Linux only), on which ssh and sudo prompt."""
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # detaching the terminal sends SIGHUP
    with suppress(OSError):
        fcntl.ioctl(0, termios.TIOCNOTTY)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
