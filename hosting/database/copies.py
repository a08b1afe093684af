"""Copies of the database. A copy is a SQLite file, whichever database it came from or goes to."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.db.models import Model

from dashboard import search_index
from hosting.database import pairing
from orchestrator.core import db
from orchestrator.core.errors import Refusal

_FILE = "copy"
_ROWS_AT_ONCE = 500
_LAST_ID = {
    _FILE: "SELECT seq FROM sqlite_sequence WHERE name = %s",
    DEFAULT_DB_ALIAS: "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))",
}
_SET_LAST_ID = {
    _FILE: [
        "DELETE FROM sqlite_sequence WHERE name = %(table)s",
        "INSERT INTO sqlite_sequence VALUES (%(table)s, %(id)s)",
    ],
    DEFAULT_DB_ALIAS: ["SELECT setval(pg_get_serial_sequence(%(table)s, 'id'), %(id)s)"],
}


def save(file: Path) -> None:
    """Save a consistent snapshot of the database, even while others write to it."""
    connection.ensure_connection()
    if not settings.ON_POSTGRESQL:
        with closing(sqlite3.connect(file)) as copy:
            connection.connection.backup(copy)
        return
    with _opened(file), connection.cursor() as cursor:
        models = _copy_schema(DEFAULT_DB_ALIAS, _FILE)
        # Not `atomic`, which would make every writer wait.
        cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
        try:
            with transaction.atomic(_FILE):
                _copy_rows(models, DEFAULT_DB_ALIAS, _FILE)
        finally:
            cursor.execute("ROLLBACK")


def migrations_in(file: Path) -> list[tuple[str, str]]:
    try:
        with closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as copy:
            copy.execute("SELECT 1 FROM core_event")
            return copy.execute("SELECT app, name FROM django_migrations").fetchall()
    except sqlite3.Error as error:
        message = f"{file} is no database of Orchestrator's: {error}."
        raise Refusal("bad_database", message) from error


def load(file: Path) -> None:
    """Replace the database's whole content with the copy, or on failure change nothing."""
    if settings.ON_POSTGRESQL:
        with _opened(file), db.write(), connection.cursor() as cursor:
            for table in pairing.own_tables():
                cursor.execute(f"DROP TABLE {connection.ops.quote_name(table)} CASCADE")
            models = _copy_schema(_FILE, DEFAULT_DB_ALIAS)
            cursor.execute("SET CONSTRAINTS ALL DEFERRED")  # migrations leave some immediate
            _copy_rows(models, _FILE, DEFAULT_DB_ALIAS)
    else:
        connection.ensure_connection()
        with closing(sqlite3.connect(file)) as copy:
            copy.backup(connection.connection)
        connection.close()
    search_index.install()
    _forget_workers()


def _forget_workers() -> None:
    """Drop the copy's workers, so no turn waits for them. Raw SQL, as its schema may be old."""
    if "core_worker" in connection.introspection.table_names():
        with db.write(), connection.cursor() as cursor:
            cursor.execute("UPDATE tasks_turn SET worker_id = NULL")
            cursor.execute("DELETE FROM core_worker")


@contextmanager
def _opened(file: Path) -> Iterator[None]:
    described = {"ENGINE": "django.db.backends.sqlite3", "NAME": file}
    connections.settings[_FILE] = connections.configure_settings({"default": described})["default"]
    try:
        yield
    finally:
        connections[_FILE].close()
        del connections[_FILE], connections.settings[_FILE]


def _copy_schema(source: str, target: str) -> list[type[Model]]:
    """Apply the source's migrations to the target. Returns the models as of those migrations."""
    applied = MigrationRecorder(connections[source]).applied_migrations()
    executor = MigrationExecutor(connections[target])
    whole = executor.migration_plan(executor.loader.graph.leaf_nodes(), clean_start=True)
    plan = [step for step in whole if (step[0].app_label, step[0].name) in applied]
    return list(executor.migrate(None, plan).apps.get_models(include_auto_created=True))


def _copy_rows(models: list[type[Model]], source: str, target: str) -> None:
    for model in models:
        rows = model._base_manager.using(source).order_by("pk").iterator(_ROWS_AT_ONCE)
        while batch := list(islice(rows, _ROWS_AT_ONCE)):
            model._base_manager.using(target).bulk_create(batch)
        if model._meta.auto_field:
            _copy_last_id(model._meta.db_table, source, target)


def _copy_last_id(table: str, source: str, target: str) -> None:
    """Copy a table's id counter. Records name deleted tasks by id, so no id may be reused."""
    with connections[source].cursor() as reading, connections[target].cursor() as writing:
        reading.execute(_LAST_ID[source], [table])
        if (row := reading.fetchone()) and row[0]:
            for statement in _SET_LAST_ID[target]:
                writing.execute(statement, {"table": table, "id": row[0]})
