"""One start of one service, on a terminal of its own so that it writes in colour and at once."""

import os
import select
import socket
import subprocess
import termios
import threading
import time
from contextlib import ExitStack, suppress

import psutil
from django.db.models import Q

from orchestrator.core import processes, shell_command
from orchestrator.core.errors import Refusal
from services import actions
from services.log import LogWriter
from services.models import Service, ServiceState
from tasks import places
from worktrees.shared_state import watching

_TICK_SECONDS = 0.05
_MOST_PER_TICK = 128 * 1024  # a flood waits for us, instead of taking the worker over
_START_UP_SECONDS = 120
_SIZE = (40, 120)

_DEBUGGER_PORTS = {5678, 9229}


class ServiceRunner:
    def __init__(self, service: Service, stopping: threading.Event) -> None:
        self._service, self._stopping, self._start_number = service, stopping, service.run
        # A server may run for days, in which a change to the shared git state is the person's.
        self._start_up = ExitStack()

    def run(self) -> None:
        self._service.owner.end_processes()  # what a crash left of an earlier start
        status = self._run()
        if not self._stopping.is_set():
            self._update(state=ServiceState.EXITED, exit_status=status, listening_on=None)

    def _update(self, **values: object) -> None:
        actions.update(self._service, only_in_run=self._start_number, **values)

    def _run(self) -> int:
        service = self._service
        if service.serves and service.port and places.is_taken(service.port):
            message = (
                f"Something else is using port {service.port}. Stop that, then start this again."
            )
            raise Refusal("port_taken", message)
        folder, log = service.place.folder(), LogWriter(service.log_file)
        env = service.place.environment() | {"PORT": str(service.port), "BROWSER": "none"}
        ours, theirs = os.openpty()
        with os.fdopen(ours, "rb", buffering=0), self._start_up:
            if task := service.place.task:
                during = f"the start of {service.name}"
                self._start_up.enter_context(
                    watching.watch(task.checkout, during, f"service-{service.pk}")
                )
            with os.fdopen(theirs, "rb", buffering=0):
                termios.tcsetwinsize(theirs, _SIZE)
                process = subprocess.Popen(
                    shell_command.arguments(service.command),
                    cwd=folder,
                    env=env | {"PAGER": "cat"} | service.owner.environment,
                    # Nobody can answer a prompt, but many servers exit at the end of their input.
                    stdin=theirs if service.serves else subprocess.DEVNULL,
                    stdout=theirs,
                    stderr=theirs,
                    start_new_session=True,
                )
            try:
                service.owner.note_session(process.pid)
                self._update(state=ServiceState.RUNNING, listening_on=None)
                self._follow(process, ours, log)
            finally:
                service.owner.end_child(process, grace=2)
        if process.returncode is None:
            raise Refusal("not_ended", f"Its process, {process.pid}, could not be ended.")
        return process.returncode if process.returncode >= 0 else 128 - process.returncode

    def _follow(self, process: subprocess.Popen[bytes], terminal: int, log: LogWriter) -> None:
        started = look_at = time.monotonic()
        while not self._stopping.wait(_TICK_SECONDS):
            has_exited = process.poll() is not None
            log.write(_read(terminal))
            if has_exited:
                return
            service, now = self._service, time.monotonic()
            if service.serves and (service.listening_on or now - started > _START_UP_SECONDS):
                self._start_up.close()
            if service.serves and service.listening_on != service.port and now > look_at:
                look_at = now + min(0.2 + (now - started) / 20, 5)
                if (port := self._port_in_use()) != service.listening_on:
                    self._update(listening_on=port)

    def _port_in_use(self) -> int | None:
        """The one that it was given, or else the one that it chose: many ignore PORT."""
        given, ports = self._service.port, set[int]()
        for each in self._service.owner.processes():
            with suppress(*processes.UNREADABLE):
                sockets = each.net_connections("tcp")
                ports |= {
                    found.laddr.port for found in sockets if found.status == psutil.CONN_LISTEN
                }
        if ports := ports - _DEBUGGER_PORTS:
            return given if given in ports else min(ports)
        # A container's port is held by a process that is not ours.
        others = Service.objects.exclude(pk=self._service.pk).filter(state=ServiceState.RUNNING)
        is_anothers = others.filter(Q(port=given, serves=True) | Q(listening_on=given)).exists()
        return given if given and not is_anothers and _answers(given) else None


def _answers(port: int) -> bool:
    """Not by binding it, which could take it from the server just as that starts."""
    for host in ("127.0.0.1", "::1"):
        with suppress(OSError), socket.create_connection((host, port), timeout=1):
            return True
    return False


def _read(terminal: int) -> bytes:
    data = b""
    with suppress(OSError):  # nothing has it open any more
        while len(data) < _MOST_PER_TICK and select.select([terminal], [], [], 0.002)[0]:
            if not (piece := os.read(terminal, _MOST_PER_TICK)):
                break
            data += piece
    return data
