"""When a cron line comes due. Daylight saving skips or repeats no fixed time, as in cron itself."""

from collections.abc import Iterator
from datetime import UTC, datetime
from itertools import islice
from zoneinfo import ZoneInfo

from cronsim import CronSim

PRESETS = {
    "0 2 * * *": "Every night at 2:00",
    "0 7 * * 1-5": "Weekdays at 7:00",
    "0 7 * * 1": "Mondays at 7:00",
    "0 7 1 * *": "The first of each month",
    "0 * * * *": "Every hour",
}
ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
}


def times_after(line: str, zone: str, moment: datetime) -> Iterator[datetime]:
    later = (each.astimezone(UTC) for each in CronSim(line, moment.astimezone(ZoneInfo(zone))))
    # In an hour that the clock repeats, the first of these can be in the past.
    return (each for each in later if each > moment)


def next_times(line: str, zone: str, moment: datetime, count: int = 3) -> list[datetime]:
    return list(islice(times_after(line, zone, moment), count))


def in_words(line: str) -> str:
    return CronSim(line, datetime.now(UTC)).explain()
