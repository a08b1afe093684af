"""Keeps our own settings out of the programs that we start.

The agent SDKs and GitPython can add variables to a child but not remove any. So once a process
has read its settings, it removes from its own environment whatever no child may inherit.
"""

import os
import sys
from collections.abc import Iterable
from datetime import tzinfo

_NOT_FOR_CHILDREN = {
    # Our settings, which the person's own app would mistake for its own.
    *("DJANGO_SETTINGS_MODULE", "DATABASE_URL", "REDIS_URL", "PORT", "NODE_ENV", "TZ"),
    # These would aim every git command at one repository, wherever it is run.
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
}

_withheld: dict[str, str] = {}
_persons_own: dict[str, str] = {}


def note_time_zone() -> None:
    """Call before Django overwrites TZ, which would change the clock of agents and commits."""
    if "TZ" in os.environ:
        _persons_own["TZ"] = os.environ["TZ"]


def withhold(also: Iterable[str] = ()) -> None:
    names = _NOT_FOR_CHILDREN | set(also)
    if os.environ.get("VIRTUAL_ENV") == sys.prefix:
        names.add("VIRTUAL_ENV")
    for name in list(os.environ):
        if name in names or name.startswith("ORCH_"):
            _withheld[name] = os.environ.pop(name)
    os.environ.update(_persons_own)


def persons_time_zone() -> tzinfo:
    """The person's time zone, which child processes use. Our own processes use UTC."""
    from dateutil import tz

    named = _persons_own.get("TZ")
    return (tz.gettz(named) if named else tz.gettz("/etc/localtime")) or tz.UTC


def persons_time_zone_name() -> str:
    """Such as Europe/Paris, if the system tells."""
    named = _persons_own.get("TZ", "").removeprefix(":") or os.path.realpath("/etc/localtime")
    return named.rpartition("zoneinfo/")[2]


def was_withheld(name: str) -> bool:
    return bool(_withheld.get(name))


def for_own_command() -> dict[str, str]:
    """The environment that this process started with."""
    return _withheld | dict(os.environ)


def passing_on(name: str) -> tuple[str, ...]:
    """A command's prefix that gives it this variable as we have it, in any shell."""
    return ("env", f"{name}={os.environ[name]}") if name in os.environ else ()
