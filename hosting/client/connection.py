"""The shell client's requests to a running instance. Nothing in this package may load Django."""

import http.client
import json
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any
from urllib.parse import urlsplit

from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.home import Home

Json = dict[str, Any]

_SECONDS = 900  # a merge waits for the repository's hooks


class NoServer(Refusal):
    def __init__(self, message: str) -> None:
        super().__init__("no_server", message, retryable=True)


class Connection:
    """It uses no proxy and follows no redirect, so its token goes nowhere else."""

    def __init__(self) -> None:
        self.url = os.environ.get("ORCH_URL", "").strip().rstrip("/")
        self._token = os.environ.get("ORCH_TOKEN", "").strip()
        if self.url and not self._token:
            raise BadInput("no_token", "With ORCH_URL, set ORCH_TOKEN too: `orchestrator token`.")
        if not self.url:
            home = Home.from_environment()
            try:
                self.url = home.address_file.read_text()
                self._token = self._token or home.client_token_file.read_text()
            except OSError:
                raise NoServer(f"Orchestrator is not running on {home.path}.") from None
        if not self.url.startswith(("http://", "https://")):
            raise BadInput("bad_url", "ORCH_URL must start with http:// or https://.")

    @contextmanager
    def _open(
        self, method: str, path: str, body: Json | None = None, accept: str = "application/json"
    ) -> Iterator[http.client.HTTPResponse]:
        site = urlsplit(self.url)
        kind = http.client.HTTPSConnection if site.scheme == "https" else http.client.HTTPConnection
        headers = {"Authorization": f"Bearer {self._token}", "Accept": accept}
        headers |= {"Content-Type": "application/json", "User-Agent": "orchestrator"}
        try:
            with closing(kind(site.netloc, timeout=_SECONDS)) as link:
                link.request(method, f"/api/{path}", json.dumps(body) if body else None, headers)
                if (response := link.getresponse()).status >= 300:
                    error = json.load(response)["error"]
                    raise Refusal(error["code"], error["message"], retryable=error["retryable"])
                yield response
        except (OSError, http.client.HTTPException) as error:
            raise NoServer(f"Orchestrator does not answer at {self.url}: {error}") from None
        except (ValueError, KeyError, TypeError):
            raise NoServer(f"{self.url} does not answer as Orchestrator does.") from None

    def get(self, path: str) -> Json:
        with self._open("GET", path) as response:
            return dict(json.load(response))

    def post(self, path: str, **body: Any) -> Json:
        given = {name: value for name, value in body.items() if value is not None}
        with self._open("POST", path, given or None) as response:
            return dict(json.load(response))

    def read(self, path: str) -> bytes:
        with self._open("GET", path) as response:
            return response.read()

    def events(self, path: str) -> Iterator[tuple[str, Any]]:
        with self._open("GET", path, accept="text/event-stream") as response:
            name = ""
            for line in response:
                field, _, value = line.decode().rstrip("\r\n").partition(": ")
                if field == "event":
                    name = value
                elif field == "data":
                    yield name, json.loads(value)
