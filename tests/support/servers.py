"""Runs a command with a PostgreSQL and a Redis of its own, which it installs if need be."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg
import redis

from tests.support import programs
from tests.support.waiting import wait_for

# PostgreSQL refuses to run as root.
USER = "nobody" if os.geteuid() == 0 else None
THROWAWAY = ("fsync=off", "full_page_writes=off", "unix_socket_directories=", "max_connections=300")


def find(program):
    debians = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
    return shutil.which(program) or (debians and str(debians[-1]))


def install():
    programs.require({"postgresql": "initdb", "redis-server": "redis-server"}, find)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running(folder, program, *arguments, answers):
    log = folder / f"{program}.log"
    with log.open("w") as output:
        command = [find(program), *map(str, arguments)]
        server = subprocess.Popen(command, user=USER, cwd=folder, stdout=output, stderr=output)

    def is_up():
        assert server.poll() is None, log.read_text()
        try:
            return answers()
        except (psycopg.OperationalError, redis.ConnectionError):
            return False

    try:
        wait_for(is_up, program)
        yield
    finally:
        server.send_signal(signal.SIGINT)
        server.wait()


@contextmanager
def servers():
    """Yields the variables that point the tests at them."""
    with ExitStack() as stack:
        folder = stack.enter_context(_servers_folder())
        initdb = [find("initdb"), "-D", "data", "-U", "test", "-A", "trust", "-N", "-E", "UTF8"]
        subprocess.run(
            [*initdb, "--locale=C.UTF-8"],
            user=USER,
            cwd=folder,
            check=True,
            stdout=subprocess.DEVNULL,
        )
        database = f"postgresql://test@127.0.0.1:{(port := free_port())}"
        options = [
            "-D",
            "data",
            "-h",
            "127.0.0.1",
            "-p",
            port,
            *(f"--{each}" for each in THROWAWAY),
        ]
        stack.enter_context(running(folder, "postgres", *options, answers=lambda: _opens(database)))
        yield {"TEST_POSTGRESQL": database, "TEST_REDIS": stack.enter_context(a_redis())}


@contextmanager
def a_redis():
    url = f"redis://127.0.0.1:{(port := free_port())}/0"
    options = ["--bind", "127.0.0.1", "--port", port, "--save", ""]
    with (
        _servers_folder() as folder,
        running(folder, "redis-server", *options, answers=redis.from_url(url).ping),
    ):
        yield url


@contextmanager
def _servers_folder():
    with tempfile.TemporaryDirectory(prefix="orchestrator-") as folder:
        if USER:
            shutil.chown(folder, USER)
        yield Path(folder)


def _opens(url):
    with psycopg.connect(f"{url}/postgres"):
        return True


if __name__ == "__main__":
    install()
    with servers() as variables:
        status = subprocess.run(sys.argv[1:], env=os.environ | variables, check=False).returncode
    sys.exit(status)
