"""Every process we start has an owner, and ends with it.

The owner is recorded in the process's environment, which its descendants inherit. So the record
survives our own crash, finds daemons that left their parent, and never names a recycled pid.
macOS hides the environment of its own programs, such as `/bin/bash`. Those are found through a
parent, through the leader of their session, or by a note of their pid and start time.
"""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import quote, unquote

import psutil

from orchestrator.core import environment
from orchestrator.core.home import Home

# On macOS, psutil raises OSError or SystemError for a process that is ending or is protected.
UNREADABLE = (psutil.Error, OSError, SystemError)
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
    def under_this_process(
        cls, home: Home, name: str, cancelled: threading.Event | None = None
    ) -> "Owner":
        above = os.environ.get(cls(home)._variable, "")
        return cls(home, above + name, cancelled or threading.Event())

    @contextmanager
    def owning_git_commands(self) -> Iterator[None]:
        """Own the git commands that this thread runs in the block. `cancelled` ends them."""
        token = current_owner.set(self)
        try:
            yield
        finally:
            current_owner.reset(token)

    def _covers(self, name: str) -> bool:
        return name.startswith(f"{self.name}/".lstrip("/"))

    def processes(self) -> set[psutil.Process]:
        return _with_offspring(self._by_environment() | self._by_notes())

    def _by_environment(self) -> set[psutil.Process]:
        found = set()
        for pid in set(psutil.pids()) - {os.getpid()}:
            with suppress(*UNREADABLE):
                process = psutil.Process(pid)
                name = process.environ().get(self._variable)
                if name is not None and self._covers(name):
                    found.add(process)
        return found

    def _by_notes(self) -> set[psutil.Process]:
        """The processes that this owner's note files name. Notes of ended processes are deleted."""
        found = set()
        for note in self.home.process_notes.glob("*@*"):
            name, _, identity = note.name.partition("@")
            if not self._covers(unquote(name)):
                continue
            with suppress(*UNREADABLE, ValueError):
                process = psutil.Process(int(identity.partition("-")[0]))
                if _identity(process) == identity and _is_alive(process):
                    found.add(process)
                    continue
            with suppress(OSError):
                note.unlink()
        return found

    def _note(self, processes: Iterable[psutil.Process]) -> None:
        for process in processes:
            with suppress(*UNREADABLE):
                name = f"{quote(f'{self.name}/', safe='')}@{_identity(process)}"
                self.home.process_notes.mkdir(parents=True, exist_ok=True)
                (self.home.process_notes / name).touch()

    def note_session(self, leader: int) -> None:
        """Own every process in a child's session. Call it as the child starts and as it ends."""
        self._note(_in_sessions({leader}))

    def note_offspring(self) -> None:
        """Note all descendants. Call it before ending a parent, whose orphans may be unfindable."""
        known = self._by_environment()
        self._note(_with_offspring(known) - known)

    def end_child(self, child: subprocess.Popen[bytes], grace: float = 0.5) -> None:
        """End this owner's processes, and a child that leads its own session. Waits are bounded."""
        self.note_session(child.pid)
        self.end_processes(grace)
        if child.returncode is None:  # until it is reaped, its process group id is not reused
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(child.pid, signal.SIGKILL)
            with suppress(subprocess.TimeoutExpired):
                child.wait(timeout=_KILL_PATIENCE_SECONDS)

    def end_processes(self, grace: float = 0.5, also: psutil.Process | None = None) -> None:
        """Terminate this owner's processes. After `grace` seconds, kill them and their forks."""
        remaining = self.processes() | _with_offspring({also} if also else set())
        for process in remaining:
            with suppress(*UNREADABLE):
                process.terminate()
        kill_at = time.monotonic() + grace
        while remaining and time.monotonic() < kill_at + _KILL_PATIENCE_SECONDS:
            time.sleep(0.02)
            remaining = set(filter(_is_alive, remaining)) or self.processes()
            if time.monotonic() >= kill_at:
                for process in remaining:
                    with suppress(*UNREADABLE):
                        process.kill()


current_owner: ContextVar[Owner | None] = ContextVar("current_owner", default=None)


def _identity(process: psutil.Process) -> str:
    return f"{process.pid}-{process.create_time():.2f}"


def _with_offspring(parents: set[psutil.Process]) -> set[psutil.Process]:
    """These processes, their descendants, and all others in a session that any of them leads."""
    found = set(parents)
    for parent in parents:
        with suppress(*UNREADABLE):
            found.update(parent.children(recursive=True))
    return found | _in_sessions({each.pid for each in found if _is_alive(each)})


def _in_sessions(leaders: set[int]) -> set[psutil.Process]:
    found = set()
    for pid in set(psutil.pids()) - {0, os.getpid()} if leaders else ():
        with suppress(*UNREADABLE):
            if os.getsid(pid) in leaders and _is_alive(process := psutil.Process(pid)):
                found.add(process)
    return found


def _is_alive(process: psutil.Process) -> bool:
    # Not psutil.wait_procs: it would reap children that their own Popen is waiting for.
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except UNREADABLE:
        return False


def own_command(*arguments: str) -> list[str]:
    """The command line for one of our commands. -P keeps a user's `tasks.py` off the path."""
    entry = Path(__file__).resolve().parent.parent / "__main__.py"
    return [sys.executable, "-P", str(entry), *arguments]


def run_own_command(home: Home, *arguments: str, timeout: float | None = None) -> None:
    """Run one of our commands with this process's original environment. Raises if it fails."""
    subprocess.run(
        own_command(*arguments),
        env=environment.for_own_command() | {"ORCH_HOME": str(home.path)},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        timeout=timeout,
        check=True,
    )
