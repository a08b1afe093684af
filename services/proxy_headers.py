"""Filters and rewrites the headers that the proxy passes between a visitor and a service."""

import re
from collections.abc import Iterable

from django.conf import settings

from orchestrator.core import own_name

Headers = list[tuple[bytes, bytes]]

_HOP_BY_HOP = {
    *(b"connection", b"keep-alive", b"te", b"trailer", b"transfer-encoding", b"upgrade"),
    *(b"proxy-authenticate", b"proxy-authorization", b"expect"),
}
_DROPPED_PREFIXES = (
    *(b"cf-access-", b"sec-websocket-"),
    # These would contradict the rewritten Host and Origin.
    *(b"forwarded", b"x-forwarded-host", b"x-forwarded-proto", b"x-forwarded-port"),
)
# Orchestrator's cookies, and the one that Cloudflare Access sets for the whole domain.
_OUR_COOKIE = re.compile(rb"\s*(orch_|CF_Authorization\s*=)")


def for_service(headers: Iterable[tuple[bytes, bytes]], origin: bytes, port: int) -> Headers:
    """The request's headers, with localhost as the host, since dev servers refuse unknown names."""
    local = f"localhost:{port}".encode()
    passed: Headers = [(b"host", local)]
    for name, value in headers:
        if name == b"cookie":
            value = b";".join(each for each in value.split(b";") if not _OUR_COOKIE.match(each))
        elif name in (b"origin", b"referer") and (value + b"/").startswith(origin + b"/"):
            value = b"http://" + local + value.removeprefix(origin)
        is_ours = name.startswith(_DROPPED_PREFIXES) or (
            name == b"authorization" and b" orch_" in value
        )
        if value.strip() and not is_ours and name != b"host" and name not in _HOP_BY_HOP:
            passed.append((name, value.strip()))
    return passed


def for_visitor(headers: Iterable[tuple[bytes, bytes]], origin: bytes, port: int) -> Headers:
    passed: Headers = []
    for name, value in ((name.lower(), value) for name, value in headers):
        if name == b"location":
            value = re.sub(rb"^https?://(localhost|127\.0\.0\.1):%d\b" % port, origin, value)
        elif name == b"set-cookie":
            # With a Domain attribute, the cookie would reach Orchestrator and every other preview.
            value = re.sub(rb"(?i);\s*domain\s*=[^;]*", b"", value)
        elif name == b"content-security-policy":
            value = re.sub(rb"frame-ancestors[^;,]*", _framed_by_us(), value)
        elif name == b"x-frame-options":
            name, value = b"content-security-policy", _framed_by_us()
        is_ours = name == b"set-cookie" and _OUR_COOKIE.match(value)
        if name not in _HOP_BY_HOP and not is_ours and name != b"clear-site-data":
            passed.append((name, value))
    return passed


def _framed_by_us() -> bytes:
    ours = settings.PUBLIC_URL or f"http://{own_name.NAME}:* http://127.0.0.1:* http://localhost:*"
    return f"frame-ancestors 'self' {ours}".encode()
