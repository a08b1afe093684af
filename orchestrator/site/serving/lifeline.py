"""What the web process and the worker both do under `serve`.

Their standard input is a socket to the supervisor. They wait for a word on it before they touch the
database, write to it once they are ready, and end when it closes, which happens even if the
supervisor is killed.
"""

import gc
import logging
import os
import signal
import sys
import threading
from contextlib import suppress
from functools import cache
from logging.handlers import RotatingFileHandler

_LOG_BYTES = 5 * 2**20


@cache
def wait_for_the_word() -> None:
    if not os.read(0, 1):
        sys.exit()


def begin(name: str) -> None:
    from django.conf import settings

    from agents import connections

    wait_for_the_word()
    connections.withhold_from_children()
    log = RotatingFileHandler(
        settings.HOME.logs / f"{name}.log", maxBytes=_LOG_BYTES, backupCount=3
    )
    log.setFormatter(logging.root.handlers[0].formatter)
    logging.root.addHandler(log)
    threading.Thread(target=_end_with_supervisor, daemon=True).start()


def report_ready() -> None:
    with suppress(OSError):
        os.write(0, b"\n")
    gc.collect()
    gc.freeze()  # later collections then pass over all that start-up made
    gc.enable()


def _end_with_supervisor() -> None:
    with suppress(OSError):
        while os.read(0, 1):
            pass
    os.kill(os.getpid(), signal.SIGTERM)
