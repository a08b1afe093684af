"""A helper process. It makes each call that comes on its standard input, until that closes."""

import pickle
import socket
import sys
import traceback
from contextlib import suppress
from pathlib import Path


def main() -> None:
    sys.path.insert(0, str(Path(__file__).resolve().parents[3]))  # -P leaves a checkout off it
    from orchestrator.core.budgets.timer import OutOfTime

    with suppress(EOFError, OSError), socket.socket(fileno=0).makefile("rwb") as parent:
        while True:
            function, arguments = pickle.load(parent)
            result, fault = None, ""
            try:
                result = function(*arguments)
            except (OutOfTime, MemoryError, RecursionError):
                pass
            except Exception:
                fault = traceback.format_exc()
            pickle.dump((result, fault), parent)
            parent.flush()


if __name__ == "__main__":
    main()
