"""Lists that grow with "Show more"."""

MOST_SHOWN = 1000


def next_limit(limit: int, step: int, *, has_more: bool) -> int | None:
    return limit + step if has_more and limit < MOST_SHOWN else None
