"""The writes that every part of reviews shares. Call them in a transaction."""

import hashlib
import json
import secrets
from typing import Any

from reviews.models import Action, ActionState, Request, State, Verb
from tasks import statuses


def digest(payload: object) -> str:
    return hashlib.sha256(json.dumps(payload, sort_keys=True).encode()).hexdigest()


def record_decision(
    request: Request, to: State | None, verb: Verb, actor: str, **more: Any
) -> Action:
    """Record an action and, if `to` is given, move the review to that state."""
    if to:
        request.state, request.version = to, request.version + 1
        request.save(update_fields=["state", "version"])
    statuses.announce(request.task)
    values = {"idempotency_key": secrets.token_hex(16), "state": ActionState.SUCCEEDED, **more}
    return request.actions.create(submission=request.submission, verb=verb, actor=actor, **values)
