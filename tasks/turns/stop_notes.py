"""Signals a Stop when the database cannot be written, with an empty file that needs no space.

Delivery: the worker looks for a live turn's note at least every two seconds. Settling the turn
copies the note into its row, and the note is then removed.
"""

from datetime import UTC, datetime
from pathlib import Path

from django.conf import settings

from orchestrator.core import wakeups
from tasks.models import Turn


def _file(turn: Turn) -> Path:
    # The name includes the creation time, because a restored database reuses ids.
    file: Path = settings.HOME.locks / f"stop-{turn.pk}-{turn.created_at.timestamp():.0f}"
    return file


def leave(turn: Turn) -> None:
    _file(turn).touch()
    wakeups.announce([wakeups.EVERYONE])


def left_at(turn: Turn) -> datetime | None:
    try:
        return datetime.fromtimestamp(_file(turn).stat().st_mtime, UTC)
    except FileNotFoundError:
        return None


def remove(turn: Turn) -> None:
    _file(turn).unlink(missing_ok=True)
