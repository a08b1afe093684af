"""Verifies the token that Cloudflare Access adds to each request that it lets through."""

from functools import cache

import jwt
from django.conf import settings

from orchestrator.core.errors import NotLoggedIn

_KEY_REFRESH_PAUSE_SECONDS = 10


@cache
def _keys(team_url: str) -> jwt.PyJWKClient:
    """The client fetches the keys again when it meets an unknown one, so key rotation works."""
    url = f"{team_url}/cdn-cgi/access/certs"
    return jwt.PyJWKClient(url, timeout=5, cooldown_duration=_KEY_REFRESH_PAUSE_SECONDS)


def subject_of(token: str) -> str:
    """Verify the token and return its subject, which is empty for a service token."""
    try:
        claims = jwt.decode(
            token,
            _keys(settings.ACCESS_TEAM_URL).get_signing_key_from_jwt(token).key,
            algorithms=["RS256"],
            audience=settings.ACCESS_AUDIENCE,
            issuer=settings.ACCESS_TEAM_URL,
            leeway=5,
            options={"require": ["exp"]},
        )
    except jwt.PyJWTError as error:
        message = f"The Cloudflare Access token was not accepted: {error}"
        raise NotLoggedIn("bad_access_token", message) from error
    return str(claims.get("sub", ""))[:200]
