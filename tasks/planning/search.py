"""Full-text search of tasks and transcripts, on SQLite's FTS5."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Any, TypeVar

from django.db import connection
from django.db.models import Q, QuerySet
from django.db.models.expressions import RawSQL

from tasks.models import Message, Task

Row = TypeVar("Row", Task, Message)

_COLUMNS = {"tasks_task": ("title", "description"), "tasks_message": ("text",)}
_NEWEST_MATCHES = 2000
_EXCERPT_LENGTH = 160


@dataclass(frozen=True)
class Hit:
    message: Message
    excerpt: tuple[str, str, str]  # what comes before the match, the match, and what follows


def install_index(**signal: Any) -> None:
    """After each migration, because altering a table on SQLite drops its triggers."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT name FROM sqlite_master")
        present = {name for (name,) in cursor.fetchall()}
        for table, columns in _COLUMNS.items():
            if table in present and f"{table}_text_update" not in present:
                for statement in _index_statements(table, columns):
                    cursor.execute(statement)


def _index_statements(table: str, columns: tuple[str, ...]) -> list[str]:
    index, names = f"{table}_text", ", ".join(columns)
    old, new = (", ".join(f"{row}.{name}" for name in ("id", *columns)) for row in ("old", "new"))
    add = f"INSERT INTO {index}(rowid, {names}) VALUES ({new});"
    remove = f"INSERT INTO {index}({index}, rowid, {names}) VALUES ('delete', {old});"
    trigger = f"CREATE TRIGGER IF NOT EXISTS {index}"
    return [
        f"CREATE VIRTUAL TABLE IF NOT EXISTS {index} USING fts5({names}, content={table}, "
        "content_rowid=id, tokenize='unicode61 remove_diacritics 2')",
        f"INSERT INTO {index}({index}) VALUES ('rebuild')",
        f"{trigger}_insert AFTER INSERT ON {table} BEGIN {add} END",
        f"{trigger}_delete AFTER DELETE ON {table} BEGIN {remove} END",
        f"{trigger}_update AFTER UPDATE OF {names} ON {table} BEGIN {remove} {add} END",
    ]


def tasks(query: str, limit: int) -> list[Task]:
    """A task's number finds it too. Matches in the title come first."""
    listed = Task.objects.for_lists().select_related("project")
    found = list(_matching(listed, query)[: 4 * limit])
    found.sort(key=lambda task: not has_words(task.title, query))
    if number := re.fullmatch("#?([0-9]{1,12})", query):
        found = list(dict.fromkeys([*listed.filter(pk=number[1]), *found]))
    return found[:limit]


def messages(query: str, limit: int) -> list[Hit]:
    kept = Message.objects.filter(task__trashed_at=None).select_related("task__project")
    return [Hit(each, _excerpt(each.text, query)) for each in _matching(kept, query)[:limit]]


def has_words(text: str, query: str) -> bool:
    return all(word in _fold(text) for word in _fold(query).split())


def _matching(rows: QuerySet[Row], query: str) -> QuerySet[Row]:
    """The newest first. Each word must be there, whole or as the start of a longer one."""
    table = rows.model._meta.db_table
    words = [word for word in query.split() if any(map(str.isalnum, word))]
    if not words:
        return rows.none()
    # Chinese and Japanese put no space between words, so the index cannot find one.
    unspaced = [w for w in words if any(unicodedata.east_asian_width(c) == "W" for c in w)]
    for word in unspaced:
        either = [(f"{column}__contains", word) for column in _COLUMNS[table]]
        rows = rows.filter(Q(*either, _connector=Q.OR))
    if phrases := ['"{}"*'.format(w.replace('"', '""')) for w in words if w not in unspaced]:
        newest = f"SELECT rowid FROM {table}_text(%s) ORDER BY rowid DESC LIMIT {_NEWEST_MATCHES}"
        rows = rows.filter(pk__in=RawSQL(newest, [" ".join(phrases)]))
    return rows.order_by("-pk")


def _fold(text: str) -> str:
    """Without case or accents, and of the same length."""
    if text.isascii():
        return text.lower()
    return "".join(unicodedata.normalize("NFD", letter)[0].lower()[0] for letter in text)


def _excerpt(text: str, query: str) -> tuple[str, str, str]:
    text = " ".join(unicodedata.normalize("NFC", text).split())
    words = re.findall(r"[^\W_]+", _fold(unicodedata.normalize("NFC", query)))
    folded, either = _fold(text), "|".join(map(re.escape, words))
    match = re.search(rf"(?<![^\W_])({either})", folded) or re.search(either, folded)
    start, end = match.span() if match else (0, 0)
    lead = max(0, start - _EXCERPT_LENGTH // 5)
    return "…" * bool(lead) + text[lead:start], text[start:end], text[end : lead + _EXCERPT_LENGTH]
