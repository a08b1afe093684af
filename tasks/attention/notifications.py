"""Tells the person of a need through their Apprise URLs, when no tab is open to show it.

Delivery: at least once while the need stands. A sending that fails is tried again each minute.
"""

import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.utils import timezone

from orchestrator.core import db
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.text import first_line
from tasks.attention import center, items
from tasks.attention.center import Entry
from tasks.models import Automation, SentNotification, Task

# Longer than the gap between a tab's signs of life.
AWAY_AFTER = timedelta(seconds=25)
# An outage comes and goes as its tasks retry. It is news only once in this time.
_REMEMBER_FOR = timedelta(hours=6)
_RETRY_SECONDS = 60
_MOST_NAMED = 10


def note_presence() -> None:
    """A file and not a row, since each commit wakes every watcher."""
    settings.HOME.presence_file.touch()


def _last_presence() -> datetime:
    with suppress(FileNotFoundError):
        return datetime.fromtimestamp(settings.HOME.presence_file.stat().st_mtime, UTC)
    return datetime.fromtimestamp(0, UTC)


def is_someone_present() -> bool:
    return timezone.now() - _last_presence() < AWAY_AFTER


def check_urls(urls: str) -> None:
    import apprise  # large, and most instances never need it

    for number, url in enumerate(urls.splitlines(), 1):
        if not apprise.Apprise().add(url):
            raise BadInput(
                "bad_url", f"Line {number} is not a notification URL that Apprise knows."
            )


def send(urls: str, title: str, body: str) -> None:
    """It has arrived if any one of the URLs took it."""
    import apprise

    taken = [
        apprise.Apprise(url).notify(body, title, body_format=apprise.NotifyFormat.TEXT)
        for url in urls.splitlines()
    ]
    failed = ", ".join(str(number) for number, ok in enumerate(taken, 1) if not ok)
    error = f"The URL on line {failed} did not take the last notification." if failed else ""
    with db.write():
        Automation.objects.exclude(notify_error=error).update(notify_error=error)
    if not any(taken):
        raise Refusal("not_sent", error or "There is no notification URL.", retryable=True)


class Notifier:
    def __init__(self) -> None:
        self._retry_at = 0.0

    def send_due(self) -> None:
        present_at = _last_presence()
        if is_someone_present() or time.monotonic() < self._retry_at:
            return
        if not (urls := Automation.current().notify_urls):
            return
        standing = center.entries(items.collect(Task.objects.all()))
        sent = set(SentNotification.objects.values_list("key", flat=True))
        if due := [
            each for each in standing if each.raised_at > present_at and each.key not in sent
        ]:
            try:
                send(urls, *_message(due))
            except Refusal:
                self._retry_at = time.monotonic() + _RETRY_SECONDS
                return
            with db.write():
                keys = {each.key for each in due}  # entries of one outage may share theirs
                SentNotification.objects.bulk_create(SentNotification(key=key) for key in keys)
        if over := sent - {each.key for each in standing}:
            old = SentNotification.objects.filter(created_at__lt=timezone.now() - _REMEMBER_FOR)
            with db.write():
                old.filter(key__in=over).delete()


def _message(due: list[Entry]) -> tuple[str, str]:
    address = settings.PUBLIC_URL
    with suppress(FileNotFoundError):
        address = address or settings.HOME.address_file.read_text()
    if len(due) == 1:
        [entry] = due
        summary = first_line(entry.newest.summary, 200)
        return f"{entry.newest.label}: {entry.title}", f"{summary}\n{address}{entry.url}".strip()
    lines = [f"{entry.newest.label}: {entry.title}" for entry in due[:_MOST_NAMED]]
    return f"{len(due)} need you", "\n".join([*lines, f"{address}/work"])
