"""The optional password. All clients share one rate limit, as a proxy hides their addresses."""

import unicodedata
from datetime import timedelta

from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest
from django.utils import timezone

from orchestrator.core import auth, db, sessions
from orchestrator.core.errors import BadInput, NotLoggedIn, RateLimited
from orchestrator.core.models import PasswordAttempt

SHORTEST = 12
MOST_ATTEMPTS = 10
WINDOW = timedelta(minutes=15)


def _normalised(typed: str) -> str:
    """Normalise a password: a phone's keyboard may add a space, or compose accents differently."""
    return unicodedata.normalize("NFKC", typed).strip()


def change(request: HttpRequest, typed: str | None) -> None:
    """Set the password, or remove it with None. Either way, every other browser is logged out."""
    password = None if typed is None else _normalised(typed)
    if password is not None and len(password) < SHORTEST:
        raise BadInput("invalid", f"A password needs at least {SHORTEST} characters.")
    owner = auth.owner()
    owner.set_password(password)
    with db.write(durable=True):
        owner.save(update_fields=["password"])
        sessions.revoke_all_but(request.session.session_key)
        request.user = owner
        update_session_auth_hash(request, owner)


def log_in(request: HttpRequest, typed: str) -> None:
    # Count the attempt before checking it, so that concurrent attempts cannot exceed the limit.
    with db.write():
        PasswordAttempt.objects.filter(created_at__lt=timezone.now() - WINDOW).delete()
        if PasswordAttempt.objects.count() >= MOST_ATTEMPTS:
            wait = f"Wait {WINDOW.seconds // 60} minutes, or use a login link."
            raise RateLimited("too_many_attempts", f"Too many wrong passwords were tried. {wait}")
        attempt = PasswordAttempt.objects.create()
    if not auth.owner().check_password(_normalised(typed)):
        raise NotLoggedIn("bad_password", "That is not the password.")
    with db.write():
        attempt.delete()
        auth.start_session(request)
