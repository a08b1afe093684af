"""The full-text index: FTS5 on SQLite, and GIN on PostgreSQL. Both ignore case and accents."""

from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models.expressions import RawSQL

COLUMNS = {
    "tasks_task": ("title", "description"),
    "tasks_message": ("text",),
    "tasks_card": ("reply_text",),
}
MOST_MATCHES = 2000
# Punctuation becomes spaces, so that a path is not indexed as one word. The text is truncated so
# that it cannot overflow a tsvector.
_WORDS = r"""
    CREATE OR REPLACE FUNCTION orchestrator_words(text) RETURNS text
    LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN regexp_replace(
        regexp_replace(left(normalize($1, NFD), 200000), '[\u0300-\u036f]', '', 'g'),
        '[!-/:-@\[-`{-~]', ' ', 'g'
    )
"""


def install(**signal: Any) -> None:
    """Create the index. Runs after each migration, since altering a SQLite table drops triggers."""
    with connection.cursor() as cursor:
        for table in COLUMNS.keys() & connection.introspection.table_names():
            present = connection.introspection.get_table_description(cursor, table)
            if not {column.name for column in present} >= set(COLUMNS[table]):
                continue  # it was migrated only part of the way
            for statement in _gin(table) if settings.ON_POSTGRESQL else _fts5(table):
                cursor.execute(statement)


def newest_with(table: str, words: list[str]) -> RawSQL:
    """The ids of the rows that have each word, whole or as the start of a longer one."""
    if settings.ON_POSTGRESQL:
        phrase = "nullif(phraseto_tsquery('simple', orchestrator_words(%s))::text, '')"
        query = " && ".join([f"({phrase} || ':*')::tsquery"] * len(words))
        # MATERIALIZED keeps the match apart from the LIMIT. Otherwise the planner scans the table
        # backwards instead of using the index.
        matches = f"SELECT {_key(table)} AS id FROM {table} WHERE {_vector(table)} @@ ({query})"
        found = f"WITH found AS MATERIALIZED ({matches}) SELECT id FROM found ORDER BY id DESC"
    else:
        words = [" ".join('"{}"*'.format(word.replace('"', '""')) for word in words)]
        found = f"SELECT rowid FROM {table}_text(%s) ORDER BY rowid DESC"
    return RawSQL(f"{found} LIMIT {MOST_MATCHES}", words)


def _key(table: str) -> str:
    return "message_id" if table == "tasks_card" else "id"


def _vector(table: str) -> str:
    text = " || ' ' || ".join(COLUMNS[table])
    return f"to_tsvector('simple', orchestrator_words({text}))"


def _gin(table: str) -> list[str]:
    return [
        _WORDS,
        f"CREATE INDEX IF NOT EXISTS {table}_text ON {table} USING gin ({_vector(table)})",
    ]


def _fts5(table: str) -> list[str]:
    index, names = f"{table}_text", ", ".join(COLUMNS[table])
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1 FROM sqlite_master WHERE name = %s", [f"{index}_update"])
        if cursor.fetchone():
            return []
    old, new = (
        ", ".join(f"{row}.{name}" for name in (_key(table), *COLUMNS[table]))
        for row in ("old", "new")
    )
    add = f"INSERT INTO {index}(rowid, {names}) VALUES ({new});"
    remove = f"INSERT INTO {index}({index}, rowid, {names}) VALUES ('delete', {old});"
    trigger = f"CREATE TRIGGER IF NOT EXISTS {index}"
    return [
        f"CREATE VIRTUAL TABLE IF NOT EXISTS {index} USING fts5({names}, content={table}, "
        f"content_rowid={_key(table)}, prefix=1, tokenize='unicode61 remove_diacritics 2')",
        f"INSERT INTO {index}({index}) VALUES ('rebuild')",
        f"{trigger}_insert AFTER INSERT ON {table} BEGIN {add} END",
        f"{trigger}_delete AFTER DELETE ON {table} BEGIN {remove} END",
        f"{trigger}_update AFTER UPDATE OF {names} ON {table} BEGIN {remove} {add} END",
    ]
