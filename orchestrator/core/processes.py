"""Every process we start has an owner, and ends with it.

The owner is recorded in the process's environment, which its descendants inherit. So the record
survives our own crash, finds daemons that left their parent, and never names a recycled pid.
"""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from orchestrator.core import environment
from orchestrator.core.home import Home

_KILL_PATIENCE_SECONDS = 5


@dataclass(frozen=True)
class Owner:
    """A name such as `worker/turn-7`. It covers the names below it; the empty name covers all."""

    home: Home
    name: str = ""
    cancelled: threading.Event = field(default_factory=threading.Event, compare=False)

    @property
    def _variable(self) -> str:
        return f"ORCHESTRATOR_OWNER_{self.home.instance_id}"

    @property
    def environment(self) -> dict[str, str]:
        """Add this to a child's environment to own it."""
        return {self._variable: f"{self.name}/"}

    @classmethod
    def under_this_process(cls, home: Home, name: str) -> "Owner":
        return cls(home, os.environ.get(cls(home)._variable, "") + name)

    @contextmanager
    def at_work(self) -> Iterator[None]:
        """Own the git commands that this thread runs meanwhile; `cancelled` ends them."""
        token = current_owner.set(self)
        try:
            yield
        finally:
            current_owner.reset(token)

    def processes(self) -> set[psutil.Process]:
        prefix = f"{self.name}/".lstrip("/")
        found: set[psutil.Process] = set()
        for pid in psutil.pids():
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                owner = process.environ().get(self._variable)
                if owner is not None and owner.startswith(prefix) and pid != os.getpid():
                    # A child that cleared its environment is still found through its parent.
                    found.update([process, *process.children(recursive=True)])
        return found

    def end_processes(self, grace: float = 0.5, also: psutil.Process | None = None) -> None:
        """Ask them to end, and after `grace` seconds kill them and whatever they forked."""
        remaining = self.processes()
        with suppress(psutil.Error):
            remaining |= {also, *also.children(recursive=True)} if also else set()
        for process in remaining:
            with suppress(psutil.Error):
                process.terminate()
        kill_at = time.monotonic() + grace
        while remaining and time.monotonic() < kill_at + _KILL_PATIENCE_SECONDS:
            time.sleep(0.02)
            remaining = set(filter(_is_alive, remaining)) or self.processes()
            if time.monotonic() >= kill_at:
                for process in remaining:
                    with suppress(psutil.Error):
                        process.kill()


current_owner: ContextVar[Owner | None] = ContextVar("current_owner", default=None)


def _is_alive(process: psutil.Process) -> bool:
    # Not psutil.wait_procs: it would reap children that their own Popen is waiting for.
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def own_command(*arguments: str) -> list[str]:
    """The command line for one of our commands. -P keeps a user's `tasks.py` off the path."""
    entry = Path(__file__).resolve().parent.parent / "__main__.py"
    return [sys.executable, "-P", str(entry), *arguments]


def run_own_command(home: Home, *arguments: str, timeout: float | None = None) -> None:
    """To its end, with the settings that this process started with. Raises if it fails."""
    subprocess.run(
        own_command(*arguments),
        env=environment.for_own_command() | {"ORCH_HOME": str(home.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        timeout=timeout,
        check=True,
    )
