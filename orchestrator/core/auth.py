"""Who may come in: the one owner, by a login link, a password or an API token."""

import hashlib
import secrets
from contextlib import suppress
from datetime import timedelta

from django.conf import settings
from django.contrib import auth
from django.contrib.auth.models import User
from django.http import HttpRequest
from django.utils import timezone

from orchestrator.core import db
from orchestrator.core.errors import NotLoggedIn
from orchestrator.core.models import Credential

ONE_TIME_LINK_LASTS = timedelta(minutes=5)


def has_password() -> bool:
    return any(each.has_usable_password() for each in User.objects.filter(username="owner"))


def how_to_log_in() -> str:
    if has_password():
        return "Log in with your password."
    command = "`orchestrator login_link` (in a checkout, `manage.py login_link`)"
    if not Credential.objects.filter(kind=Credential.Kind.LOGIN_LINK).exists():
        return f"{command} prints a new login link."
    return (
        f"Open the login link that Orchestrator printed when it started. {command} prints another."
    )


def issue(kind: Credential.Kind, name: str = "") -> str:
    secret = f"orch_{secrets.token_urlsafe(32)}"
    with db.write(durable=True):
        Credential.objects.create(kind=kind, name=name, digest=_digest(secret))
    return secret


def local_link(secret: str) -> str:
    """A login link's path. `local` marks a browser on this machine, as opposed to a proxied one."""
    return f"/login?{'local&' if settings.PUBLIC_URL else ''}token={secret}"


def revoke(credential: Credential) -> None:
    with db.write(durable=True):
        credential.delete()


def revoke_links() -> None:
    with db.write():
        links = (Credential.Kind.LOGIN_LINK, Credential.Kind.ONE_TIME_LINK)
        Credential.objects.filter(kind__in=links).delete()


def kind_of(secret: str) -> str | None:
    with suppress(FileNotFoundError):
        if secret and _digest(secret) == _digest(settings.HOME.client_token_file.read_text()):
            return Credential.Kind.API_TOKEN
    return Credential.objects.filter(digest=_digest(secret)).values_list("kind", flat=True).first()


def log_in(request: HttpRequest, secret: str) -> None:
    matching = Credential.objects.filter(digest=_digest(secret))
    fresh = matching.filter(created_at__gt=timezone.now() - ONE_TIME_LINK_LASTS)
    with db.write():
        spent, _ = fresh.filter(kind=Credential.Kind.ONE_TIME_LINK).delete()
        if not spent and not matching.filter(kind=Credential.Kind.LOGIN_LINK).exists():
            raise NotLoggedIn("bad_link", f"This login link is no longer valid. {how_to_log_in()}")
        start_session(request)


def owner() -> User:
    if found := User.objects.filter(username="owner").first():
        return found
    with db.write():
        rights = {"is_staff": True, "is_superuser": True, "password": "!"}
        return User.objects.get_or_create(username="owner", defaults=rights)[0]


def start_session(request: HttpRequest) -> None:
    if request.user.is_authenticated:
        return  # a new login would change the CSRF token that the browser's open tabs still hold
    auth.login(request, owner())
    request.session["browser"] = request.headers.get("User-Agent", "")[:300]
    request.session["since"] = timezone.now().timestamp()


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
