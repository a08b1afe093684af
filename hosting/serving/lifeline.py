"""What the web process and the worker both do under `serve`.

Their standard input is a socket to the supervisor. They wait for a start signal on it before they
touch the database, write to it once they are ready, and exit when it closes, which happens even if
the supervisor is killed. The signal `BEGIN_FIRST` also asks the worker to prepare the database, and
to send back the result.
"""

import gc
import json
import logging
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from logging.handlers import RotatingFileHandler

from hosting.serving.children import BEGIN_FIRST

_LOG_BYTES = 5 * 2**20


@cache
def wait_for_start_signal() -> bytes:
    if not (start_signal := os.read(0, 1)):
        sys.exit()
    return start_signal


def begin(name: str, first_steps: Callable[[], object] = dict) -> None:
    from django.conf import settings

    from agents import connections

    start_signal = wait_for_start_signal()
    connections.withhold_from_children()
    log = RotatingFileHandler(
        settings.HOME.logs / f"{name}.log", maxBytes=_LOG_BYTES, backupCount=3
    )
    log.setFormatter(logging.root.handlers[0].formatter)
    logging.root.addHandler(log)
    if start_signal == BEGIN_FIRST:  # before the thread below, which could cut a migration short
        answer = json.dumps(first_steps())
        with suppress(OSError):
            os.write(0, f"{answer}\n".encode())
    threading.Thread(target=_end_with_supervisor, daemon=True).start()


def report_ready() -> None:
    with suppress(OSError):
        os.write(0, b"\n")
    gc.collect()
    gc.freeze()  # later garbage collections then skip the objects made at start-up
    gc.enable()


def _end_with_supervisor() -> None:
    with suppress(OSError):
        while os.read(0, 1):
            pass
    os.kill(os.getpid(), signal.SIGTERM)
