"""The browsers that are logged in."""

import hashlib
from dataclasses import dataclass
from datetime import UTC, datetime

from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from orchestrator.core import auth, db

# Order matters: Edge's user agent also names Chrome and Safari, and Chrome's names Safari.
_BROWSERS = {"Edg": "Edge", "Firefox": "Firefox", "Chrome": "Chrome", "Safari": "Safari"}
_SYSTEMS = {name: name for name in ("iPhone", "iPad", "Android", "Mac", "Windows", "Linux")}


@dataclass(frozen=True)
class Browser:
    id: str
    user_agent: str
    since: datetime

    @property
    def name(self) -> str:
        browser, system = (
            next((name for mark, name in marks.items() if mark in self.user_agent), "")
            for marks in (_BROWSERS, _SYSTEMS)
        )
        return f"{browser} on {system}" if browser and system else self.user_agent or "Unknown"


def id_of(session_key: str) -> str:
    """A session's public id. The key itself would log anyone in, so no page may contain it."""
    return hashlib.sha256(session_key.encode()).hexdigest()[:16]


def _live() -> QuerySet[Session]:
    return Session.objects.filter(expire_date__gt=timezone.now())


def is_live(browser_id: str) -> bool:
    return browser_id in map(id_of, _live().values_list("pk", flat=True))


def browsers() -> list[Browser]:
    live = _live().order_by("-expire_date")
    return [
        Browser(id_of(key), data["browser"], datetime.fromtimestamp(data["since"], UTC))
        for key, data in ((each.pk, each.get_decoded()) for each in live)
        if "since" in data
    ]


def revoke(browser_id: str) -> None:
    keys = Session.objects.values_list("pk", flat=True)
    _log_out(Session.objects.filter(pk__in=[key for key in keys if id_of(key) == browser_id]))


def revoke_all_but(session_key: str | None) -> None:
    _log_out(Session.objects.exclude(pk=session_key))


def _log_out(sessions: QuerySet[Session]) -> None:
    """Delete sessions, and revoke the login links, which a browser could reuse from its history."""
    with db.write(durable=True):
        if sessions.delete()[0]:
            auth.revoke_links()
