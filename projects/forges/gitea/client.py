"""Requests to the API of a Gitea or a Forgejo."""

import ssl
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count
from typing import Any

from orchestrator.core.errors import Refusal
from projects.forges import contract
from projects.forges.contract import Unavailable

_PAGE_SIZE = 50


class Rejected(Refusal):
    def __init__(self, http_status: int, said: str) -> None:
        super().__init__("forge_refused", f"The forge refused: {said[:2000]}")
        self.http_status = http_status


class Client:
    def __init__(self, site: str, token: str) -> None:
        import httpx  # slow to import, and few projects need it

        self._site = site
        # It follows no redirect, so the token goes nowhere else.
        self._http = httpx.Client(
            base_url=f"{site}/api/v1",
            headers={"Authorization": f"token {token}"},
            timeout=contract.SECONDS,
            limits=httpx.Limits(max_keepalive_connections=0),
            verify=_trusted_authorities(),
        )

    def send(self, method: str, path: str, **body: Any) -> Any:
        return self._request(method, path, json=body or None)[0]

    def get(self, path: str, **query: Any) -> Any:
        return self._request("GET", path, params=query)[0]

    def get_all(self, path: str, field: str = "", **query: Any) -> list[Any]:
        """A server may allow smaller pages than we ask for, so its own total decides the end."""
        found: list[Any] = []
        for page in count(1):
            asked = {"page": page, "limit": _PAGE_SIZE, **query}
            answer, total = self._request("GET", path, params=asked)
            found += (items := (answer[field] if field else answer) or [])
            if not items or len(found) >= (total or float("inf")):
                break
        return found

    def _request(self, method: str, path: str, **options: Any) -> tuple[Any, int]:
        """The answer, and for a list how long the whole of it is, if the server says."""
        import httpx

        try:
            response = self._http.request(method, path, **options)
        except httpx.TimeoutException:
            message = f"{self._site} did not answer in {contract.SECONDS} seconds."
            raise Unavailable("forge_timeout", message) from None
        except httpx.HTTPError as error:
            raise Unavailable(
                "forge_unreachable", f"{self._site} cannot be reached: {error}"
            ) from None
        status, wait = response.status_code, response.headers.get("Retry-After", "")
        if status == 401:
            message = f"{self._site} does not accept the token. Replace it in Settings → Forges."
            raise Unavailable("forge_token_refused", message)
        if status == 429:
            retry_at = (
                datetime.now(UTC) + timedelta(seconds=int(wait[:6])) if wait.isdecimal() else None
            )
            raise Unavailable("forge_rate_limited", f"{self._site} limits our requests.", retry_at)
        try:
            answer = response.json() if response.content else None
        except ValueError:
            if status in (404, 405):  # a route that this version lacks
                raise Rejected(status, "It has no such route.") from None
            status = 500
        if status >= 500 or 300 <= status < 400:
            message = f"{self._site} gave no usable answer (status {response.status_code})."
            raise Unavailable("forge_unreachable", message)
        if status >= 400:
            raise Rejected(status, str((answer or {}).get("message") or f"status {status}"))
        return answer, int(response.headers.get("X-Total-Count") or 0)


@cache
def _trusted_authorities() -> ssl.SSLContext:
    """The system's own, since a self-hosted forge often has a private one."""
    return ssl.create_default_context()
