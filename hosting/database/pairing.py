"""Pairs a data folder with its PostgreSQL database by a random mark that both store.

Neither is then used with another: a person's shell often has a DATABASE_URL for their own app.
"""

import secrets
from dataclasses import dataclass

from django.conf import settings
from django.db import OperationalError, connection

from orchestrator.core import db
from orchestrator.core.errors import Refusal

TABLE = "orchestrator_data_folder"
_OLDEST_VERSION = 14
_WAY_OUT = "Give DATABASE_URL an empty database, or unset it to use SQLite."


@dataclass(frozen=True)
class Pair:
    mark: str
    path: str


def require_own_database(*, may_pair: bool = True) -> None:
    """Refuse a database that is not this folder's. A new folder is paired with an empty one."""
    home = settings.HOME
    mark = home.database_mark.read_text() if home.database_mark.exists() else ""
    if not settings.ON_POSTGRESQL:
        if mark:
            raise _refusal(f"{home.path} keeps its rows in PostgreSQL. Set DATABASE_URL.")
        return
    tables = own_tables()
    if mark and (found := stored_pair()) and found.mark == mark:
        return
    if mark:
        raise _refusal(f"DATABASE_URL names another database than that of {home.path}.")
    if tables:
        raise _refusal(f"This database has another data folder than {home.path}. Set ORCH_HOME.")
    if home.database.exists():
        raise _refusal(
            f"{home.path} keeps its rows in SQLite. Unset DATABASE_URL, or move them there with "
            f"`orchestrator load_database {home.database}`."
        )
    if may_pair:
        pair()


def require_same_path_as_serve() -> None:
    """Require the data folder at the path that `serve` uses: rows and git store absolute paths."""
    require_own_database()
    if (found := stored_pair()) and found.path != str(settings.HOME.path):
        raise _refusal(f"Mount the data folder at {found.path}, where `serve` has it.")


def own_tables() -> list[str]:
    """The names of our tables. Refuses a database that is unreachable, foreign or unsupported."""
    try:
        tables = connection.introspection.table_names()
    except OperationalError as error:
        cause = str(error).splitlines()[0]
        raise _refusal(f"The database at DATABASE_URL cannot be opened: {cause}") from error
    if tables and TABLE not in tables:
        raise _refusal(f"The database at DATABASE_URL is another program's. {_WAY_OUT}")
    server = connection.connection.info
    if (
        server.server_version < _OLDEST_VERSION * 10000
        or server.parameter_status("server_encoding") != "UTF8"
    ):
        raise _refusal(f"Orchestrator needs PostgreSQL {_OLDEST_VERSION} or newer, in UTF-8.")
    return [table for table in tables if table != TABLE]


def stored_pair() -> Pair | None:
    if TABLE not in connection.introspection.table_names():
        return None
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT mark, path FROM {TABLE}")
        return Pair(*cursor.fetchone())


def pair() -> None:
    mark = secrets.token_hex(16)
    with db.write(), connection.cursor() as cursor:
        cursor.execute(f"CREATE TABLE IF NOT EXISTS {TABLE} (mark text, path text)")
        cursor.execute(f"DELETE FROM {TABLE}")
        cursor.execute(f"INSERT INTO {TABLE} VALUES (%s, %s)", [mark, str(settings.HOME.path)])
    settings.HOME.database_mark.write_text(mark)


def note_path() -> None:
    """Record the path of the data folder of `serve`, which every other worker must use too."""
    with connection.cursor() as cursor:
        cursor.execute(f"UPDATE {TABLE} SET path = %s", [str(settings.HOME.path)])


def _refusal(message: str) -> Refusal:
    return Refusal("wrong_database", message)
