"""Runs an agent's own CLI in a terminal, and keeps turns off the task until it exits."""

import signal
import subprocess
import sys
from pathlib import Path

from filelock import FileLock, Timeout

from orchestrator.core.errors import Refusal
from orchestrator.core.home import Home


def main(arguments: list[str]) -> None:
    """See `tasks.terminal_sessions`, which builds the arguments and reads the note afterwards."""
    folder, checkout_key, *command = arguments
    home = Home(Path(folder))
    try:
        with FileLock(home.lock_file(f"task:{checkout_key}"), timeout=2):
            home.terminal_notes.mkdir(exist_ok=True)
            (home.terminal_notes / checkout_key).touch()
            # The CLI decides what a signal means. The lock must last as long as it runs.
            for number in (signal.SIGINT, signal.SIGQUIT):
                signal.signal(number, lambda *_: None)
            with subprocess.Popen(command) as cli:
                for number in (signal.SIGHUP, signal.SIGTERM):
                    signal.signal(number, lambda received, _: cli.send_signal(received))
    except Timeout:
        message = "This task's agent is working, here or in another terminal. Stop it first."
        raise Refusal("busy", message) from None
    sys.exit(cli.returncode)
