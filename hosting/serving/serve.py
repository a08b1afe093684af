"""`serve`: claims the data folder and the port, prepares the database, and supervises the rest."""

import errno
import ipaddress
import os
import secrets
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

from filelock import FileLock, Timeout

from hosting.serving import children, options
from hosting.serving.children import Child
from orchestrator.core.errors import Refusal
from orchestrator.core.home import UPGRADE_LOCK, Home
from orchestrator.core.processes import Owner

_WITH_PASSWORDS = ("DATABASE_URL", "REDIS_URL")


def serve(arguments: list[str]) -> None:
    parser = ArgumentParser(prog="orchestrator serve", description=options.DESCRIPTION)
    options.add_to(parser)
    chosen = parser.parse_args(arguments)
    if not shutil.which("git"):
        raise Refusal("no_git", "Orchestrator needs git, and there is none on PATH.")
    stopping = children.stop_on_signals()
    with ExitStack() as stack:
        if chosen.demo:
            throwaway = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="orchestrator-demo-")
            )
            os.environ.update(ORCH_HOME=throwaway, ORCH_DEMO_WORKSPACE="1", DATABASE_URL="")
        home = stack.enter_context(claim_data_folder(Home.from_environment()))
        os.environ["ORCH_HOME"] = str(home.path)
        listener = stack.enter_context(_listen(chosen.host, chosen.port))
        stack.enter_context(_reserve_other_loopback(listener))
        _supervise(home, listener, chosen, stopping)


@contextmanager
def claim_data_folder(home: Home) -> Iterator[Home]:
    home.create()
    lock = FileLock(home.locks / "serve")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        message = (
            f"Another Orchestrator is using {home.path}; stop it, "
            "or set ORCH_HOME to another folder."
        )
        raise Refusal("data_folder_in_use", message) from None
    try:
        # End the processes that a killed `serve` left, but first let any migration finish.
        with FileLock(home.lock_file(UPGRADE_LOCK)):
            _end_processes(home, grace=5)
        yield home
    finally:
        _end_processes(home, grace=2)
        lock.release()


def _end_processes(home: Home, grace: float) -> None:
    """End the web process, the worker and their children, but no extra worker on this machine."""
    for name in ("web", "worker"):
        Owner(home, name).end_processes(grace)


def _listen(host: str, port: int) -> socket.socket:
    """Bind the port. The supervisor keeps the socket, so requests wait during a web restart."""
    address = host.strip().strip("[]")
    try:
        family = socket.AF_INET6 if ":" in address else socket.AF_INET
        return socket.create_server((address, port), family=family, backlog=256)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise _port_in_use(port) from error
        message = f"Cannot listen on {host}, port {port}: {error.strerror}."
        raise Refusal("cannot_listen", message) from error


@contextmanager
def _reserve_other_loopback(listener: socket.socket) -> Iterator[None]:
    """Also bind the other loopback address, as browsers try both for orchestrator.localhost."""
    port = listener.getsockname()[1]
    is_v4 = listener.family == socket.AF_INET
    family, twin = (socket.AF_INET6, "::1") if is_v4 else (socket.AF_INET, "127.0.0.1")
    with ExitStack() as stack:
        try:
            stack.enter_context(socket.socket(family)).bind((twin, port))
        except OSError as error:  # any other error means that the machine has no such address
            if error.errno == errno.EADDRINUSE:
                raise _port_in_use(port) from error
        yield


def _port_in_use(port: int) -> Refusal:
    return Refusal("cannot_listen", f"Port {port} is already in use; choose another with --port.")


def _supervise(
    home: Home, listener: socket.socket, chosen: Namespace, stopping: threading.Event
) -> None:
    _make_job_queue(home)
    links, descriptor = dict[str, str](), listener.fileno()
    web = Child(Owner(home, "web"), "web", str(descriptor), keep_open=[descriptor])
    worker = Child(Owner(home, "worker"), "worker", "--role=main")

    def announce() -> None:
        address = _address(listener)
        home.client_token_file.touch(mode=0o600)
        home.client_token_file.write_text(f"orch_{secrets.token_urlsafe(32)}")
        home.address_file.write_text(address)
        print(f"Ready: {address}{links['printed']}", flush=True)
        if links["public"]:
            print(f"From outside: {links['public']}", flush=True)
        if not chosen.no_browser:
            _open_browser(address + links["opened"])

    try:
        children.supervise(
            [web, worker], stopping, announce, first=lambda: links.update(worker.run_startup())
        )
    finally:
        home.address_file.unlink(missing_ok=True)
        home.client_token_file.unlink(missing_ok=True)


def _make_job_queue(home: Home) -> None:
    """Create the queue's database now: SQLite fails if two processes switch it to WAL at once."""
    if not home.job_queue.exists():
        import sqlite3

        with closing(sqlite3.connect(home.job_queue)) as queue:
            queue.execute("PRAGMA journal_mode=WAL")


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if listener.family == socket.AF_INET6 else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _open_browser(url: str) -> None:
    """Open the URL in a detached process, which neither holds our terminal nor ends with us."""
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", "webbrowser", "-t", url]
    env = {name: value for name, value in os.environ.items() if name not in _WITH_PASSWORDS}
    subprocess.Popen(
        command, env=env, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
    )
