"""The optional password. No address can be trusted behind a proxy, so attempts share a limit."""

import unicodedata
from datetime import timedelta

from django.contrib.auth import update_session_auth_hash
from django.http import HttpRequest
from django.utils import timezone

from orchestrator.core import auth, db, sessions
from orchestrator.core.errors import BadInput, NotLoggedIn, TooOften
from orchestrator.core.models import PasswordAttempt

SHORTEST = 12
MOST_ATTEMPTS = 10
WINDOW = timedelta(minutes=15)


def _as_meant(typed: str) -> str:
    """A phone's keyboard may add a space, and compose an accent in its own way."""
    return unicodedata.normalize("NFKC", typed).strip()


def is_set() -> bool:
    return auth.has_password()


def change(request: HttpRequest, typed: str | None) -> None:
    """None removes it. Either way, every other browser is logged out."""
    password = None if typed is None else _as_meant(typed)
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
    # Counted before it is tried, so that attempts made at once cannot outrun the limit.
    with db.write():
        PasswordAttempt.objects.filter(created_at__lt=timezone.now() - WINDOW).delete()
        if PasswordAttempt.objects.count() >= MOST_ATTEMPTS:
            wait = f"Wait {WINDOW.seconds // 60} minutes, or use a login link."
            raise TooOften("too_many_attempts", f"Too many wrong passwords were tried. {wait}")
        attempt = PasswordAttempt.objects.create()
    if not auth.owner().check_password(_as_meant(typed)):
        raise NotLoggedIn("bad_password", "That is not the password.")
    with db.write():
        attempt.delete()
        auth.start_session(request)
