"""Reads a subscription's rate limits."""

from datetime import UTC, datetime

from agents.drivers.codex.server import Json
from agents.events import PlanWindow


def windows(snapshot: Json) -> tuple[PlanWindow, ...]:
    own_name = snapshot.get("limitName")  # of a limit that is for one model only
    return tuple(
        PlanWindow(
            ", ".join(filter(None, [_length(window.get("windowDurationMins")) or key, own_name])),
            window["usedPercent"],
            window.get("resetsAt") and datetime.fromtimestamp(window["resetsAt"], UTC),
        )
        for key in ("primary", "secondary")
        if (window := snapshot.get(key))
    )


def _length(minutes: int | None) -> str:
    if not minutes:
        return ""
    return f"{minutes / 1440:g} days" if minutes > 1440 else f"{minutes / 60:g} hours"
