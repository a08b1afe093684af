"""Full-text search of tasks and transcripts."""

import re
import unicodedata
from dataclasses import dataclass
from typing import TypeVar

from django.db.models import Q, QuerySet

from dashboard import search_index
from tasks.models import Card, Message, Task

Row = TypeVar("Row", Task, Message, Card)

_EXCERPT_LENGTH = 160


@dataclass(frozen=True)
class Hit:
    message: Message
    excerpt: tuple[str, str, str]  # what comes before the match, the match, and what follows


def tasks(query: str, limit: int) -> list[Task]:
    """The tasks that match by text or by number. A number's match comes first, then titles."""
    listed = Task.objects.for_lists().select_related("project")
    titles = _matching(Task.objects.all(), query).values_list("pk", "title")
    ranked = sorted(
        titles[: search_index.MOST_MATCHES], key=lambda row: not has_words(row[1], query)
    )
    rows = listed.in_bulk(best := [pk for pk, _ in ranked[:limit]])
    found = [rows[pk] for pk in best if pk in rows]
    if number := re.fullmatch("#?([0-9]{1,12})", query):
        found = list(dict.fromkeys([*listed.filter(pk=number[1]), *found]))
    return found[:limit]


def messages(query: str, limit: int) -> list[Hit]:
    kept = Message.objects.filter(task__trashed_at=None).select_related("task__project")
    found = {each: each.text for each in _matching(kept, query)[:limit]}
    answered = Card.objects.filter(task__trashed_at=None).select_related("message__task__project")
    found |= {card.message: card.reply_text for card in _matching(answered, query)[:limit]}
    newest = sorted(found, key=lambda message: -message.pk)[:limit]
    return [Hit(each, _excerpt(found[each], query)) for each in newest]


def has_words(text: str, query: str) -> bool:
    return all(word in _fold(text) for word in _fold(query).split())


def _matching(rows: QuerySet[Row], query: str) -> QuerySet[Row]:
    """Rows that contain every word of the query, whole or as a prefix, newest first."""
    table = rows.model._meta.db_table
    words = [word for word in query.split() if any(map(str.isalnum, word))]
    if not words:
        return rows.none()
    # Chinese and Japanese put no space between words, so the index cannot find one.
    unspaced = [w for w in words if any(unicodedata.east_asian_width(c) == "W" for c in w)]
    for word in unspaced:
        either = [(f"{column}__contains", word) for column in search_index.COLUMNS[table]]
        rows = rows.filter(Q(*either, _connector=Q.OR))
    if spaced := [word for word in words if word not in unspaced]:
        rows = rows.filter(pk__in=search_index.newest_with(table, spaced))
    return rows.order_by("-pk")


def _fold(text: str) -> str:
    """Strip case and accents but keep the length, so that offsets still fit the original."""
    if text.isascii():
        return text.lower()
    plain = {ord(each): unicodedata.normalize("NFD", each)[0].lower()[0] for each in set(text)}
    return text.translate(plain)


def _excerpt(text: str, query: str) -> tuple[str, str, str]:
    text = " ".join(unicodedata.normalize("NFC", text).split())
    words = re.findall(r"[^\W_]+", _fold(unicodedata.normalize("NFC", query)))
    folded, either = _fold(text), "|".join(map(re.escape, words))
    match = re.search(rf"(?<![^\W_])({either})", folded) or re.search(either, folded)
    start, end = match.span() if match else (0, 0)
    lead = max(0, start - _EXCERPT_LENGTH // 5)
    return "…" * bool(lead) + text[lead:start], text[start:end], text[end : lead + _EXCERPT_LENGTH]
