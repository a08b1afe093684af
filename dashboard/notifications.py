"""Sends needs to the person's Apprise URLs when no tab is open to show them."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

from django.conf import settings
from django.utils import timezone

from dashboard import work_center
from dashboard.models import SentNotification
from dashboard.work_center import Need
from orchestrator.core import db
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.jobs.base import Job, Run
from orchestrator.core.text import first_line
from planning.models import Automation
from tasks import attention
from tasks.models import Task

# Longer than the interval between an open tab's requests to /presence.
AWAY_AFTER = timedelta(seconds=25)
# An outage disappears and returns as its tasks retry. Notify it only once in this period.
_REMEMBER_FOR = timedelta(hours=6)
_MOST_NAMED = 10


def note_presence() -> None:
    """Record that a tab is open. Uses a file, because a database commit would wake every stream."""
    settings.HOME.presence_file.touch()


def _last_presence() -> datetime:
    with suppress(FileNotFoundError):
        return datetime.fromtimestamp(settings.HOME.presence_file.stat().st_mtime, UTC)
    return datetime.fromtimestamp(0, UTC)


def is_someone_present() -> bool:
    return timezone.now() - _last_presence() < AWAY_AFTER


def check_urls(urls: str) -> None:
    import apprise  # imported late: it is large, and most instances never need it

    for number, url in enumerate(urls.splitlines(), 1):
        if not apprise.Apprise().add(url):
            raise BadInput(
                "bad_url", f"Line {number} is not a notification URL that Apprise knows."
            )


def send(urls: str, title: str, body: str) -> None:
    """Send to every URL. Raises only if none of them accepts the notification."""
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


class SendNotification(Job):
    """Delivery: at least once while the need stands. A sending that fails is tried each minute."""

    pause = 1
    retry_seconds = 60
    transient_refusals = ("not_sent",)  # Settings shows the cause

    def due(self) -> list[int]:
        automation = None if is_someone_present() else Automation.current()
        return [automation.pk] if automation and automation.notify_urls and _unsent() else []

    def run(self, row_id: int, run: Run) -> None:
        if unsent := _unsent():
            send(Automation.current().notify_urls, *_message(unsent))
            with db.write():
                keys = {each.key for each in unsent}  # an outage's needs may share a key
                SentNotification.objects.bulk_create(SentNotification(key=key) for key in keys)


def _current_needs() -> list[Need]:
    return work_center.group_needs(attention.collect(Task.objects.all()))


def _unsent() -> list[Need]:
    present_at = _last_presence()
    sent = set(SentNotification.objects.values_list("key", flat=True))
    return [
        each for each in _current_needs() if each.raised_at > present_at and each.key not in sent
    ]


def forget_old() -> None:
    old = SentNotification.objects.filter(created_at__lt=timezone.now() - _REMEMBER_FOR)
    standing = {each.key for each in _current_needs()}
    with db.write():
        old.exclude(key__in=standing).delete()


def _message(due: list[Need]) -> tuple[str, str]:
    address = settings.PUBLIC_URL
    with suppress(FileNotFoundError):
        address = address or settings.HOME.address_file.read_text()
    if len(due) == 1:
        [entry] = due
        summary = first_line(entry.newest.summary, 200)
        return f"{entry.newest.label}: {entry.title}", f"{summary}\n{address}{entry.url}".strip()
    lines = [f"{entry.newest.label}: {entry.title}" for entry in due[:_MOST_NAMED]]
    return f"{len(due)} need you", "\n".join([*lines, f"{address}/work"])
