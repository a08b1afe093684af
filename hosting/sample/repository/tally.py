"""Splits a bill between friends. Amounts are in cents."""


def with_tip(total: int, percent: int) -> int:
    return total + round(total * percent / 100)


def split(total: int, people: int) -> list[int]:
    share = total // people
    return [share] * people


def show(cents: int) -> str:
    return f"{cents // 100}.{cents % 100:02}"
