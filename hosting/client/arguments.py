"""Reads the shell client's arguments, and runs its command."""

import json
import signal
import sys
from argparse import ArgumentParser

from hosting.client import commands, display, usage
from hosting.client.connection import Connection, NoServer
from hosting.client.following import Exit
from orchestrator.core.errors import BadInput, Refusal


def number(text: str) -> int:
    return int(text.strip().removeprefix("#"))


def _parser(name: str) -> ArgumentParser:
    parser = ArgumentParser(prog=f"orchestrator {name}", description=usage.FOR_TASKS[name])
    add = parser.add_argument
    if name in ("run", "ls"):
        add("--project", metavar="PATH", help="its folder or name; by default the current folder's")
    elif name != "inbox":
        add("task", type=number, help="its number")
    if name in ("run", "send", "answer"):
        add("text", nargs="*", help="with none, or with -, it is read from standard input")
        add("--wait", action="store_true", help="follow it, as `orchestrator wait` does")
    if name == "run":
        add("--agent", help="such as claude or codex")
        add("--model")
        add("--mode", choices=("auto", "ask", "plan"))
        add("--budget", metavar="USD", help="pause it once it has cost this much")
    if name == "ls":
        add("--all", action="store_true", help="closed tasks too")
    if name == "land":
        add("--tree", help="land only if its diff still has this tree, from `diff --json`")
        add("--message", "-m", help="the commit message")
    add("--json", action="store_true", help="print JSON")
    return parser


def main(name: str, arguments: list[str]) -> None:
    asked = _parser(name).parse_intermixed_args(arguments)
    try:
        sys.exit(int(getattr(commands, name)(Connection(), asked)))
    except Refusal as refusal:
        if asked.json:
            print(json.dumps(refusal.json, indent=2))
        display.note(refusal.message)
        statuses = {NoServer: Exit.NO_SERVER, BadInput: Exit.USAGE}
        sys.exit(int(statuses.get(type(refusal), Exit.FAILED)))
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # such as from `head`
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
