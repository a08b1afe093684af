from argparse import ArgumentParser, ArgumentTypeError

DESCRIPTION = "Starts Orchestrator, prints a login link, and runs until Ctrl-C."
DEFAULT_PORT = 8420


def add_to(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="the address to listen on (%(default)s)"
    )
    parser.add_argument(
        "--port", type=_port, default=DEFAULT_PORT, help="0 picks a free port (%(default)s)"
    )
    parser.add_argument("--no-browser", action="store_true", help="do not open the login link")
    parser.add_argument(
        "--demo", action="store_true", help="use a throwaway workspace and a scripted agent"
    )


def _port(text: str) -> int:
    if not text.strip().isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"“{text}” is not a port number from 0 to 65535")
    return int(text)
