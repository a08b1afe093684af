"""`worker`: supervises one more worker, beside the one that `serve` has."""

import os
import secrets
from argparse import ArgumentParser

from hosting.serving import children
from orchestrator.core.errors import Refusal
from orchestrator.core.home import Home
from orchestrator.core.processes import Owner

DESCRIPTION = "Runs turns for a `serve` whose data folder, PostgreSQL and Redis it shares."


def main(arguments: list[str]) -> None:
    ArgumentParser(prog="orchestrator worker", description=DESCRIPTION).parse_args(arguments)
    if not all(os.environ.get(name, "").strip() for name in ("DATABASE_URL", "REDIS_URL")):
        message = "More workers need DATABASE_URL and REDIS_URL. `serve` has a worker of its own."
        raise Refusal("not_shared", message)
    home = Home.from_environment()
    if not home.database_mark.exists():
        message = f"No `serve` has used {home.path} with PostgreSQL. Set ORCH_HOME to its folder."
        raise Refusal("not_shared", message)
    os.environ["ORCH_HOME"] = str(home.path)
    stopping, owner = children.stop_on_signals(), Owner(home, f"worker-{secrets.token_hex(4)}")
    try:
        children.supervise(
            [children.Child(owner, "worker", "--role=extra")],
            stopping,
            when_ready=lambda: print(f"Ready: running turns for {home.path}", flush=True),
        )
    finally:
        owner.end_processes(grace=2)
