"""The supervisor's side of the web process and the worker. Their side is in `lifeline`."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from orchestrator.core.errors import Refusal
from orchestrator.core.processes import Owner, own_command

BEGIN, BEGIN_FIRST = b"\n", b"1"
_STOP_SECONDS = 8
_STEADY_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 30


class Child:
    def __init__(
        self, owner: Owner, name: str, *arguments: str, keep_open: Sequence[int] = ()
    ) -> None:
        self._name, self._owner = name, owner
        self._command, self._keep_open = own_command(name, *arguments), keep_open
        self._pause = 0.0
        self._start()

    def send_start_signal(self) -> None:
        """Send the start signal. Until it arrives, the child only loads its code."""
        with suppress(OSError):
            self._lifeline.send(BEGIN)

    def run_startup(self) -> dict[str, str]:
        """Have the worker run `first_steps`, and wait for their result, even through a Ctrl-C.

        If the worker refuses, it prints why, and this process exits too.
        """
        with suppress(OSError), self._lifeline.makefile("rb", buffering=0) as lines:
            self._lifeline.send(BEGIN_FIRST)
            if answer := lines.readline():
                return dict(json.loads(answer))
        sys.exit(self._process.wait() or 1)

    def _start(self) -> None:
        self._lifeline, theirs = socket.socketpair()
        with theirs:
            # The child has its own session, so Ctrl-C reaches only us, and we stop things in order.
            self._process = subprocess.Popen(
                self._command,
                stdin=theirs.fileno(),
                env={**os.environ, **self._owner.environment},
                pass_fds=self._keep_open,
                start_new_session=True,
            )
        self._started_at = time.monotonic()
        self._restart_at: float | None = None

    def is_ready(self) -> bool:
        if self._process.poll() is not None:
            raise Refusal("cannot_start", f"The {self._name} process ended as it was starting.")
        with suppress(OSError):  # the child has sent nothing yet, or is just exiting
            return bool(self._lifeline.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
        return False

    def restart_if_dead(self) -> None:
        if (status := self._process.poll()) is None:
            return
        now = time.monotonic()
        if self._restart_at is None:
            print(f"The {self._name} process ended ({status}). Restarting it.", file=sys.stderr)
            self._lifeline.close()
            self._owner.end_processes()
            if now - self._started_at > _STEADY_SECONDS:
                self._pause = 0
            self._restart_at = now + self._pause
            self._pause = min(2 * self._pause + 0.5, _LONGEST_PAUSE_SECONDS)
        if now >= self._restart_at:
            self._start()
            self.send_start_signal()

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def wait(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_STOP_SECONDS)
        self._process.kill()
        self._process.wait()


def stop_on_signals() -> threading.Event:
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        # Leave SIGHUP alone if it is ignored, as under nohup.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda *_: stopping.set())
    return stopping


def supervise(
    children: Sequence[Child],
    stopping: threading.Event,
    when_ready: Callable[[], None],
    first: Callable[[], None] = lambda: None,
) -> None:
    """Run `first`, signal the children to start, and restart any that dies until `stopping`."""
    try:
        first()
        if stopping.is_set():
            return
        for child in children:
            child.send_start_signal()
        while not all(child.is_ready() for child in children):
            if stopping.wait(0.02):
                return
        when_ready()
        while not stopping.wait(0.2):
            for child in children:
                child.restart_if_dead()
    finally:
        for child in children:
            child.ask_to_stop()
        for child in children:
            child.wait()
