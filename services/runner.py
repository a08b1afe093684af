"""Runs a service once, on a pseudo-terminal so that its output is coloured and unbuffered."""

import os
import select
import socket
import threading
import time
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress

import psutil
from django.db.models import Q
from ptyprocess import PtyProcess, PtyProcessError

from orchestrator.core import processes, pseudo_terminal, shell_command
from orchestrator.core.errors import Refusal
from orchestrator.core.sandbox.policy import Policy
from services import actions
from services.log import LogWriter
from services.models import Service, ServiceState
from tasks import places
from worktrees import confinement
from worktrees.shared_state import watching

_TICK_SECONDS = 0.05
_MOST_PER_TICK = 128 * 1024  # throttles a service that floods its output
_START_UP_SECONDS = 120
_SIZE = (40, 120)

_DEBUGGER_PORTS = {5678, 9229}


class ServiceRunner:
    def __init__(self, service: Service, stopping: threading.Event) -> None:
        self._service, self._stopping, self._start_number = service, stopping, service.run
        # The shared git state is watched only while a server starts. It may then run for days, and
        # a change in that time is most likely the person's.
        self._start_up = ExitStack()

    def run(self) -> None:
        self._service.owner.end_processes()  # any left from an earlier run by a crash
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
        with self._start_up, self._policy() as policy:
            if task := service.place.task:
                during = f"the start of {service.name}"
                self._start_up.enter_context(
                    watching.watch(task.checkout, during, f"service-{service.pk}")
                )
            process = pseudo_terminal.spawn(
                shell_command.arguments(service.command, policy),
                folder,
                env | {"PAGER": "cat"} | service.owner.environment,
                _SIZE,
                # Nobody can answer a prompt, but many servers exit at the end of their input.
                has_input=service.serves,
            )
            try:
                service.owner.note_session(process.pid)
                self._update(state=ServiceState.RUNNING, listening_on=None)
                self._follow(process, log)
            finally:
                self._end(process)
        return int(128 + process.signalstatus if process.signalstatus else process.exitstatus)

    def _policy(self) -> AbstractContextManager[Policy | None]:
        """A service in the person's own checkout runs their code, and so is not confined."""
        if not (task := self._service.task):
            return nullcontext()
        if self._service.name == "setup":
            return confinement.policy_for_setup(task.checkout)
        return nullcontext(confinement.policy_for(task.checkout))

    def _end(self, process: PtyProcess) -> None:
        self._service.owner.note_session(process.pid)
        self._service.owner.end_processes(grace=2)
        try:
            process.close(force=True)
        except PtyProcessError as error:
            message = f"Its process, {process.pid}, could not be ended."
            raise Refusal("not_ended", message) from error

    def _follow(self, process: PtyProcess, log: LogWriter) -> None:
        started = look_at = time.monotonic()
        while not self._stopping.wait(_TICK_SECONDS):
            has_exited = not process.isalive()
            log.write(_read(process.fileno()))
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
        """The port that the service listens on. Many servers ignore PORT and choose their own."""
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
    """Test the port by connecting. Binding could take it from a server that is just starting."""
    for host in ("127.0.0.1", "::1"):
        with suppress(OSError), socket.create_connection((host, port), timeout=1):
            return True
    return False


def _read(terminal: int) -> bytes:
    data = b""
    with suppress(OSError):  # raised once every process has closed the terminal
        while len(data) < _MOST_PER_TICK and select.select([terminal], [], [], 0.002)[0]:
            if not (piece := os.read(terminal, _MOST_PER_TICK)):
                break
            data += piece
    return data
