"""Reads the ORCH_ variables, and names the one at fault."""

import environ

from orchestrator.core.errors import BadInput

_env = environ.Env()


def switch(name: str, *, default: bool = False) -> bool:
    return bool(_env.bool(name)) if _env.str(name, default="").strip() else default


def names(name: str) -> list[str]:
    return [item.strip().lower() for item in _env.list(name, default=[])]


def count(name: str) -> int | None:
    if not (value := _env.str(name, default="").strip()):
        return None
    if not value.isdecimal() or int(value) < 1:
        raise BadInput("bad_variable", f"{name} must be a whole number above 0, not “{value}”.")
    return int(value)
