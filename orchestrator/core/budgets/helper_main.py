"""A helper process. It runs each pickled call from its standard input, until that closes."""

import pickle
import signal
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path

# Compiled code, such as the HTML cleaner, cannot be interrupted, so a timer kills the process.
_MOST_SECONDS = 2.5


def main() -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # -P omits a source checkout
    from orchestrator.core.budgets.timer import OutOfTime

    signal.signal(signal.SIGVTALRM, signal.SIG_DFL)
    with suppress(EOFError, OSError), socket.socket(fileno=0).makefile("rwb") as parent:
        while True:
            function, arguments = pickle.load(parent)
            result, fault = None, ""
            signal.setitimer(signal.ITIMER_VIRTUAL, _MOST_SECONDS)
            try:
                result = function(*arguments)
            except (OutOfTime, MemoryError, RecursionError):
                pass
            except Exception:
                fault = traceback.format_exc()
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            pickle.dump((result, fault), parent)
            parent.flush()


if __name__ == "__main__":
    main()
