"""How workers on several machines know of each other.

A worker's row is deleted only when the processes of its turns are known to be dead. An expired
lease does not prove that, since the worker may be frozen while its agents keep working.
"""

import logging
import os
import secrets
import socket
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from typing import Self

import psutil
from django.conf import settings
from django.db import DatabaseError, connection
from django.db.models import Expression
from django.db.models.functions import Now

from orchestrator.core import db, locks
from orchestrator.core.errors import Refusal
from orchestrator.core.models import Worker
from orchestrator.core.processes import Owner

_RENEWALS_PER_TERM = 6

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Whereabouts:
    host: str
    machine: str
    boot: str
    process_space: str

    @classmethod
    def here(cls) -> Self:
        namespace = Path("/proc/self/ns/pid")
        return cls(
            socket.gethostname(),
            _read_if_there("/etc/machine-id"),
            _read_if_there("/proc/sys/kernel/random/boot_id"),
            f"{os.getuid()} {namespace.readlink() if namespace.is_symlink() else ''}",
        )

    def can_see(self, worker: Worker) -> bool:
        theirs = Whereabouts(worker.host, worker.machine, worker.boot, worker.process_space)
        return self == theirs

    def has_rebooted_since(self, worker: Worker) -> bool:
        is_same_machine = self.machine and (self.host, self.machine) == (
            worker.host,
            worker.machine,
        )
        return bool(is_same_machine) and self.boot != worker.boot


def _read_if_there(path: str) -> str:
    with suppress(OSError):
        return Path(path).read_text().strip()
    return ""


@contextmanager
def hold(*, is_extra: bool) -> Iterator[Worker]:
    """Hold a lease. If it cannot be renewed in time, this process kills its agents and exits."""
    owner = Owner.under_this_process(settings.HOME, f"lease-{secrets.token_hex(6)}")
    with locks.hold(owner.name, wait=0, busy="Another worker has this name."):
        with db.write():
            worker = Worker.objects.create(
                name=owner.name,
                is_extra=is_extra,
                expires_at=_term_from_now(),
                **asdict(Whereabouts.here()),
            )
        keeper = _Keeper(worker)
        try:
            yield worker
        finally:
            owner.end_processes()
            keeper.stop()
            forget(worker)


def has_ended(worker: Worker, has_expired: bool) -> bool:
    """Whether the worker's own process is known to be gone."""
    here = Whereabouts.here()
    if not here.can_see(worker):
        return has_expired and here.has_rebooted_since(worker)
    with suppress(Refusal), locks.hold(worker.name, wait=0, busy="It is alive."):
        return True
    return False


def end_leftovers(worker: Worker) -> bool:
    """End the processes that an ended worker left on this machine. Returns whether all are gone."""
    owner = Owner(settings.HOME, worker.name)
    owner.end_processes()
    return not owner.processes()


def forget(worker: Worker) -> None:
    """Delete a worker's row, after which any other worker may settle and resume its turns."""
    with db.write():
        Worker.objects.filter(pk=worker.pk).delete()


def _term_from_now() -> Expression:
    return Now() + timedelta(seconds=settings.LEASE_SECONDS)


class _Keeper:
    """Renews the lease in one thread and watches its expiry in another, as a renewal may hang."""

    def __init__(self, worker: Worker) -> None:
        self._worker, self._stopping = worker, threading.Event()
        self._renewed_at, self._is_revoked = _clocks(), False
        for duty in (self._renew, self._watch):
            threading.Thread(target=duty, name="lease", daemon=True).start()

    def stop(self) -> None:
        self._stopping.set()

    def _renew(self) -> None:
        # No transaction here, so a renewal neither waits for the write lock nor wakes listeners.
        row = Worker.objects.filter(pk=self._worker.pk, is_lost=False)
        while not self._stopping.wait(settings.LEASE_SECONDS / _RENEWALS_PER_TERM):
            began = _clocks()
            try:
                self._is_revoked = not row.update(expires_at=_term_from_now())
                self._renewed_at = began
            except DatabaseError as error:
                logger.warning("The lease could not be renewed: %s", error)
        connection.close()

    def _watch(self) -> None:
        while not self._stopping.wait(0.25):
            age = max(now - then for now, then in zip(_clocks(), self._renewed_at, strict=True))
            if self._is_revoked or age > settings.LEASE_SECONDS:
                # Kill and exit at once, or the turns would be recorded as failed. Do not use
                # logging, which would hang if the shared volume was lost along with the database.
                for process in Owner(settings.HOME, self._worker.name).processes():
                    with suppress(psutil.Error):
                        process.kill()
                os.write(2, b"This worker lost its lease, and has killed its agents.\n")
                os._exit(1)


def _clocks() -> tuple[float, float]:
    """Both clocks: the monotonic one stops while a machine sleeps; the wall clock can go back."""
    return time.monotonic(), time.time()
