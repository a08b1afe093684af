"""The entry point behind both `orchestrator` and `manage.py`."""

import atexit
import gc
import os
import sys

from orchestrator.core.errors import Refusal


def is_supervised() -> bool:
    return sys.argv[1:2] == ["web"] or sys.argv[-1].startswith("--role=")


def spare_collections() -> None:
    """They took a fifth of the time to import an SDK, and the one at exit frees nothing of use."""
    gc.set_threshold(10_000)
    atexit.register(gc.freeze)


def main() -> None:
    if sys.getfilesystemencoding() != "utf-8":
        # Under such a locale, no file with an accent in its name could be opened.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    spare_collections()
    arguments = sys.argv[1:]
    if not arguments or (arguments[0].startswith("--") and arguments[0] != "--help"):
        arguments.insert(0, "serve")
    try:
        if arguments[0] == "serve":
            # The supervisor stays small by never loading Django.
            from hosting.serving.serve import serve

            serve(arguments[1:])
        elif arguments[0] == "worker" and not is_supervised():
            from hosting.serving import extra_worker

            extra_worker.main(arguments[1:])
        elif arguments[0] == "bridge":
            from agents.bridge import stdio

            stdio.main()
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

            lifeline.wait_for_start_signal()  # none comes if the worker has given the same sentence
        sys.exit(refusal.message)
