"""The entry point behind both `orchestrator` and `manage.py`."""

import atexit
import gc
import os
import sys

from hosting.client import usage
from orchestrator.core.errors import Refusal


def is_supervised() -> bool:
    return sys.argv[1:2] == ["web"] or sys.argv[-1].startswith("--role=")


def reduce_garbage_collection() -> None:
    """Collect garbage less often: it took a fifth of an SDK's import, and is useless at exit."""
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":
        # Restart in UTF-8 mode, or files with non-ASCII names could not be opened.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    reduce_garbage_collection()
    arguments = sys.argv[1:]
    if arguments in (["--help"], ["-h"], ["help"]):
        print(usage.text())
        return
    if not arguments or arguments[0].startswith("--"):
        arguments.insert(0, "serve")
    try:
        if arguments[0] == "serve":
            # The supervisor stays small by never loading Django.
            from hosting.serving.serve import serve

            serve(arguments[1:])
        elif arguments[0] in usage.FOR_TASKS:
            from hosting.client import arguments as client

            client.main(arguments[0], arguments[1:])
        elif arguments[0] == "worker" and not is_supervised():
            from hosting.serving import extra_worker

            extra_worker.main(arguments[1:])
        elif arguments[0] == "bridge":
            from agents.bridge import stdio

            stdio.main()
        elif arguments[0] == "inquiry":
            from agents import inquiry_process

            inquiry_process.main()
        elif arguments[0] == "hold-task":
            from hosting import holding

            holding.main(arguments[1:])
        elif arguments[0] == "mcp":
            from hosting.serving import mcp_server

            mcp_server.main(arguments[1:])
        else:
            from django.core.management import execute_from_command_line

            # Set, not defaulted: the person's shell may name their own project's settings.
            os.environ["DJANGO_SETTINGS_MODULE"] = "orchestrator.settings"
            execute_from_command_line(["orchestrator", *arguments])
    except Refusal as refusal:
        if is_supervised():
            from hosting.serving import lifeline

            # If the worker printed the same refusal, no signal comes and this exits silently.
            lifeline.wait_for_start_signal()
        sys.exit(refusal.message)
