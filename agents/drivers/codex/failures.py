"""Classifies Codex's errors."""

import json
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from dateutil import parser

from agents.drivers.codex.server import Json
from agents.events import FailureKind, TurnFailed
from orchestrator.core import environment

_NAMED = {
    "unauthorized": FailureKind.LOGIN,
    "usageLimitExceeded": FailureKind.USAGE_LIMIT,
    "rateLimitExceeded": FailureKind.USAGE_LIMIT,
    "internalServerError": FailureKind.SERVER_ERROR,
    "serverOverloaded": FailureKind.SERVER_ERROR,
    "contextWindowExceeded": FailureKind.CONTEXT_FULL,
}
_STATUSES = {401: FailureKind.LOGIN, 429: FailureKind.USAGE_LIMIT, None: FailureKind.UNREACHABLE}
_STATUSES |= dict.fromkeys(range(500, 600), FailureKind.SERVER_ERROR)


def failure(error: Json) -> TurnFailed:
    """Classify an error. `codexErrorInfo` is a name, or `{name: {"httpStatusCode": ...}}`."""
    match error.get("codexErrorInfo"):
        case str(name):
            kind = _NAMED.get(name)
        case dict(cause):
            kind = _STATUSES.get(next(iter(cause.values())).get("httpStatusCode", 0))
        case _:
            kind = None
    message = error.get("additionalDetails") or error["message"]
    with suppress(ValueError, KeyError, TypeError):
        message = json.loads(message)["error"]["message"]
    return TurnFailed(kind or FailureKind.OTHER, message, _reset_time(message))


def is_hopeless(error: Json) -> bool:
    """Whether retrying is no use for now. Without a network, Codex would retry for ever."""
    return failure(error).kind is FailureKind.LOGIN or "waiting for network" in error["message"]


def _reset_time(message: str) -> datetime | None:
    """When a usage limit resets. Codex gives this only as text, in local time, to the minute."""
    if not (found := re.search(r"try again at (.+? [AP]M)", message, re.IGNORECASE)):
        return None
    today = datetime.now(environment.persons_time_zone()).replace(second=0, microsecond=0)
    try:
        return (parser.parse(found[1], default=today) + timedelta(minutes=1)).astimezone(UTC)
    except ValueError:
        return None
