import threading
from dataclasses import dataclass

import pytest
from django.db import connection
from django.utils import timezone

from orchestrator.core import db, events
from orchestrator.core.models import Event

pytestmark = pytest.mark.usefixtures("home")


@dataclass(frozen=True)
class Thing(events.Change):
    pass


def publish(*changes):
    with db.write():
        for change in changes:
            events.publish(change)


def read(cursor, channels=("",)):
    return events.since(cursor, channels).subjects(Thing)


def test_a_reader_gets_what_came_after_its_cursor():
    publish(Thing(1))
    cursor = events.cursor()
    publish(Thing(2), Thing(3))
    assert read(cursor) == [2, 3]


def test_a_repeated_change_is_stored_once_and_read_again():
    publish(Thing(1))
    cursor = events.cursor()
    publish(Thing(1))
    assert read(cursor) == [1]
    assert Event.objects.count() == 1


def test_a_channel_reaches_only_its_followers():
    publish(Thing(1, "task:1"), Thing(2, "task:2"), Thing(3))
    assert read(0, ["", "task:2"]) == [2, 3]


def test_a_long_backlog_comes_in_batches_without_gaps():
    publish(*map(Thing, range(events.BATCH_SIZE + 5)))
    first = events.since(0, [""])
    assert first.subjects(Thing) + read(first.cursor) == list(range(events.BATCH_SIZE + 5))


def test_an_event_rolls_back_with_its_change():
    def fail():
        with db.write():
            events.publish(Thing(1))
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        fail()
    assert read(0) == []


def test_a_cursor_from_before_pruned_events_cannot_replay():
    before = events.cursor()
    publish(Thing(1))
    after = events.cursor()
    Event.objects.update(created_at=timezone.now() - 2 * events.KEEP_FOR)
    publish(Thing(2))
    events.prune()
    assert not events.can_replay_from(before)
    assert events.can_replay_from(after)
    assert read(0) == [2]


def test_twenty_writers_lose_nothing():
    def write(first):
        for number in range(first, first + 20):
            publish(Thing(number))
        connection.close()

    writers = [threading.Thread(target=write, args=[20 * index]) for index in range(20)]
    for writer in writers:
        writer.start()
    for writer in writers:
        writer.join()
    assert Event.objects.count() == 400
