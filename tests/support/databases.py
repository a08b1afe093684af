"""An instance's database, on SQLite or, under `tests.support.servers`, on PostgreSQL."""

import os
import re
import secrets
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

POSTGRESQL = os.environ.get("TEST_POSTGRESQL", "")
REDIS = os.environ.get("TEST_REDIS", "")
_KEPT_TABLES = "sqlite_|django_|auth_|core_|agents_agentstatus"


class SqliteDatabase:
    def __init__(self, home):
        self._file, self.env = home.database, {"DATABASE_URL": ""}

    def copy_from(self, other):
        shutil.copy(other._file, self._file)

    def query(self, statement):
        with closing(sqlite3.connect(self._file, timeout=30)) as database, database:
            return database.execute(statement).fetchall()

    def has_tables(self):
        is_open = Path(f"{self._file}-wal").exists()  # a reader could foil its switch to WAL
        return is_open and self.query("SELECT 1 FROM sqlite_master")

    def empty(self):
        with closing(sqlite3.connect(self._file, timeout=30)) as database, database:
            for _, table, kind, *_ in database.execute("PRAGMA main.table_list").fetchall():
                if kind == "table" and not re.match(_KEPT_TABLES, table):
                    database.execute(f"DELETE FROM {table}")

    def drop(self):
        """It goes with its data folder."""


class PostgresqlDatabase:
    def __init__(self, home):
        self._home, self.name = home, f"test_{secrets.token_hex(6)}"
        self.env = {"DATABASE_URL": f"{POSTGRESQL}/{self.name}", "REDIS_URL": REDIS}
        on_the_server(f"CREATE DATABASE {self.name}")

    def copy_from(self, other):
        self.drop()
        on_the_server(f"CREATE DATABASE {self.name} TEMPLATE {other.name}")
        shutil.copy(other._home.database_mark, self._home.database_mark)

    def query(self, statement):
        return on_the_server(statement, self.name)

    def has_tables(self):
        return self.query("SELECT 1 FROM pg_tables WHERE tablename = 'django_migrations'")

    def drop(self):
        on_the_server(f"DROP DATABASE IF EXISTS {self.name} WITH (FORCE)")


def on_the_server(statement, database="postgres"):
    import psycopg

    with psycopg.connect(f"{POSTGRESQL}/{database}", autocommit=True) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else []


Database = PostgresqlDatabase if POSTGRESQL else SqliteDatabase
