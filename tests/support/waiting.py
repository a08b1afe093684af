import threading
import time

import psutil
from django.db import connection


def wait_for(condition, what="the condition", timeout=45):
    """Poll until `condition` gives something true, and return that."""
    deadline = time.monotonic() + timeout
    while True:
        began = time.monotonic()
        if value := condition():
            return value
        assert time.monotonic() < deadline, f"Gave up waiting for {what}."
        # A costly look must leave the processor to what it waits for.
        time.sleep(min(0.03 + 8 * (time.monotonic() - began), 0.25))


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def working_in(folder, name):
    """The processes of this name there. In a sandbox, `$$` is not the pid that we would see."""

    def find():
        processes = psutil.process_iter(["name", "cwd"])
        return [each for each in processes if each.info == {"name": name, "cwd": str(folder)}]

    return wait_for(find, f"{name} to run")


def command_line(process):
    """Empty once it has ended, which it may do at any moment."""
    try:
        return process.cmdline()
    except psutil.NoSuchProcess:
        return []


def in_a_thread(function, *arguments):
    def run():
        try:
            function(*arguments)
        finally:
            connection.close()

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return thread
