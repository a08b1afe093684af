"""Reads the ORCH_ variables, and names the one at fault."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

import environ

from orchestrator.core.errors import BadInput

_env = environ.Env()


def switch(name: str, *, default: bool = False) -> bool:
    return bool(_env.bool(name)) if _env.str(name, default="").strip() else default


def text(name: str) -> str:
    return str(_env.str(name, default="")).strip()


def names(name: str) -> list[str]:
    return [item.strip().lower() for item in _env.list(name, default=[])]


def count(name: str) -> int | None:
    if not (value := _env.str(name, default="").strip()):
        return None
    if not value.isdecimal() or int(value) < 1:
        raise BadInput("bad_variable", f"{name} must be a whole number above 0, not “{value}”.")
    return int(value)


def server_url(name: str, example: str) -> str:
    """Read a server's URL. Validate it here, as a client's own error could leak the password."""
    if url := text(name):
        with suppress(ValueError):
            parts = urlsplit(url)
            is_whole = parts.port != 0 and "@" not in parts.path + parts.query + parts.fragment
            if is_whole and parts.scheme.startswith(example[:5]):
                return url
        message = f"{name} must be like {example}, with the password percent-encoded. Or unset it."
        raise BadInput("bad_variable", message)
    return ""


def origin(name: str) -> str:
    """Read an origin as a browser would send it: in lower case, with no path or default port."""
    if not (value := _env.str(name, default="").strip()):
        return ""
    if not (
        match := re.fullmatch(
            r"(https?)://([a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?/?", value.lower()
        )
    ):
        message = f"{name} must be like https://orchestrator.example.org, not “{value}”."
        raise BadInput("bad_variable", message)
    scheme, host, port = match.groups("")
    return (
        f"{scheme}://{host}{'' if (scheme, port) in (('http', ':80'), ('https', ':443')) else port}"
    )
