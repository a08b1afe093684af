"""`serve`: claims the data folder and the port, prepares the database, and supervises the rest."""

import errno
import ipaddress
import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from filelock import FileLock, Timeout

from orchestrator.core.errors import Refusal
from orchestrator.core.home import Home
from orchestrator.core.processes import Owner, own_command
from orchestrator.site.serving import options
from orchestrator.site.serving.children import Child


def serve(arguments: list[str]) -> None:
    parser = ArgumentParser(prog="orchestrator serve", description=options.DESCRIPTION)
    options.add_to(parser)
    chosen = parser.parse_args(arguments)
    if not shutil.which("git"):
        raise Refusal("no_git", "Orchestrator needs git, and there is none on PATH.")
    stopping = threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, lambda *_: stopping.set())
    with ExitStack() as stack:
        if chosen.demo:
            throwaway = stack.enter_context(
                tempfile.TemporaryDirectory(prefix="orchestrator-demo-")
            )
            os.environ.update(ORCH_HOME=throwaway, ORCH_DEMO_WORKSPACE="1")
        home = stack.enter_context(claim_data_folder())
        listener = stack.enter_context(_listen(chosen.host, chosen.port))
        stack.enter_context(_reserve_twin(listener))
        _supervise(home, listener, chosen, stopping)


@contextmanager
def claim_data_folder() -> Iterator[Home]:
    home = Home.from_environment()
    home.create()
    os.environ["ORCH_HOME"] = str(home.path)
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
        Owner(home).end_processes(grace=5)  # what a killed `serve` left running
        yield home
    finally:
        Owner(home).end_processes(grace=2)
        lock.release()


def _listen(host: str, port: int) -> socket.socket:
    """The socket stays ours, so that requests wait while the web process restarts."""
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
def _reserve_twin(listener: socket.socket) -> Iterator[None]:
    """A browser tries our name on both loopback addresses, so nobody else may answer on either."""
    port = listener.getsockname()[1]
    is_v4 = listener.family == socket.AF_INET
    family, twin = (socket.AF_INET6, "::1") if is_v4 else (socket.AF_INET, "127.0.0.1")
    with ExitStack() as stack:
        try:
            stack.enter_context(socket.socket(family)).bind((twin, port))
        except OSError as error:  # or else the machine has no such address
            if error.errno == errno.EADDRINUSE:
                raise _port_in_use(port) from error
        yield


def _port_in_use(port: int) -> Refusal:
    return Refusal("cannot_listen", f"Port {port} is already in use; choose another with --port.")


def _supervise(
    home: Home, listener: socket.socket, chosen: Namespace, stopping: threading.Event
) -> None:
    links = _prepare()
    children = [
        Child(home, "web", str(listener.fileno()), keep_open=[listener.fileno()]),
        Child(home, "worker"),
    ]
    try:
        while not all(child.is_ready() for child in children):
            if stopping.wait(0.02):
                return
        address = _address(listener)
        home.address_file.write_text(address)
        login = f"{address}/login?{'local&' if links['public'] else ''}token="
        print(f"Ready: {login}{links['printed']}", flush=True)
        if links["public"]:
            print(f"From outside: {links['public']}/login?token={links['printed']}", flush=True)
        if not chosen.no_browser:
            _open_browser(login + links["opened"])
        while not stopping.wait(0.2):
            for child in children:
                child.restart_if_dead()
    finally:
        home.address_file.unlink(missing_ok=True)
        for child in children:
            child.ask_to_stop()
        for child in children:
            child.wait()


def _prepare() -> dict[str, str]:
    # In a session of its own, so that Ctrl-C cannot cut a migration short.
    done = subprocess.run(own_command("prepare"), stdout=subprocess.PIPE, start_new_session=True)
    if done.returncode:
        sys.exit(done.returncode)  # it has said why
    links: dict[str, str] = json.loads(done.stdout)
    return links


def _address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "::1" if listener.family == socket.AF_INET6 else "127.0.0.1"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _open_browser(url: str) -> None:
    """Apart from us, so that a browser neither holds our terminal nor ends with us."""
    quiet = subprocess.DEVNULL
    command = [sys.executable, "-P", "-m", "webbrowser", "-t", url]
    subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True)
