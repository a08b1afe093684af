"""How any process tells every open stream that a row changed.

Delivery: an event is written in the transaction of its change, and read by cursor, so a reader
that reconnects misses nothing. An event holds no state: the reader fetches the row as it is
now. So a newer event about a row replaces the older one, and a replay does no harm.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta

from django.db import connection
from django.db.models import Max
from django.utils import timezone

from orchestrator.core import db, wakeups
from orchestrator.core.models import Event

KEEP_FOR = timedelta(days=7)
BATCH_SIZE = 200
EVERYONE = wakeups.EVERYONE
_PRUNED = "Pruned"  # the subject of this marker is the newest event id that was dropped


@dataclass(frozen=True)
class Change:
    """Subclass this for each kind of event. Only streams that follow `channel` receive it."""

    subject_id: int
    channel: str = EVERYONE


@dataclass(frozen=True)
class Batch:
    cursor: int
    events: Sequence[Event]

    def subjects(self, kind: type[Change]) -> list[int]:
        return [event.subject_id for event in self.events if event.kind == kind.__name__]


def publish(change: Change) -> None:
    db.wake_on_commit(change.channel)
    subject = (type(change).__name__, change.subject_id)
    # Raw SQL here and in `cursor`: they run hundreds of times a second, and the ORM is far slower.
    now = connection.ops.adapt_datetimefield_value(timezone.now())
    with connection.cursor() as sql:
        sql.execute("DELETE FROM core_event WHERE kind = %s AND subject_id = %s", subject)
        sql.execute(
            "INSERT INTO core_event(kind, subject_id, channel, created_at) VALUES (%s, %s, %s, %s)",
            [*subject, change.channel, now],
        )


def cursor() -> int:
    """The newest event's id. Read it before the rows it goes with, so that no change is missed."""
    with connection.cursor() as sql:
        sql.execute("SELECT max(id) FROM core_event")
        return int(sql.fetchone()[0] or 0)


def since(position: int, channels: Sequence[str]) -> Batch:
    if (newest := cursor()) == position:
        return Batch(position, [])
    unread = Event.objects.filter(pk__gt=position, pk__lte=newest, channel__in=channels)
    found = list(unread.order_by("pk")[:BATCH_SIZE])
    return Batch(found[-1].pk if len(found) == BATCH_SIZE else newest, found)


def can_replay_from(position: int) -> bool:
    missed = Event.objects.filter(kind=_PRUNED, subject_id__gt=position)
    return position <= cursor() and not missed.exists()


def prune() -> None:
    with db.write():
        old = Event.objects.filter(created_at__lt=timezone.now() - KEEP_FOR).exclude(kind=_PRUNED)
        if newest := old.aggregate(newest=Max("pk"))["newest"]:
            old.delete()
            Event.objects.filter(kind=_PRUNED).delete()
            Event.objects.create(kind=_PRUNED, subject_id=newest, channel=_PRUNED)
