"""One `codex app-server`, spoken to in plain JSON so that a field we do not know breaks nothing."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from openai_codex.client import CodexClient, CodexConfig
from openai_codex.models import Notification, UnknownNotification
from pydantic import RootModel

from agents.contract import Account
from agents.drivers.codex import cli

Json = dict[str, Any]


class AppServer(CodexClient):
    def __init__(
        self,
        account: Account,
        directory: Path = Path("/"),
        environment: Mapping[str, str] | None = None,
        on_request: Callable[[str, Json], Json] = lambda method, params: {},
        on_notification: Callable[[str, Json], None] = lambda method, params: None,
    ) -> None:
        """Both callbacks run on the SDK's one reader thread, in the order of the messages."""
        # Codex keeps an API key from us in memory, so that it does not replace the person's login.
        overrides = ('cli_auth_credentials_store="ephemeral"',) if account.api_key else ()
        config = CodexConfig(
            codex_bin=cli.chosen(),
            cwd=str(directory),
            env=dict(environment or {}),
            config_overrides=overrides,
        )
        # Never the default handler, which approves every command and patch.
        super().__init__(config, lambda method, params: on_request(method, params or {}))
        self._account, self._on_notification = account, on_notification

    def greet(self) -> None:
        self.initialize()
        if self._account.api_key:
            self.call("account/login/start", type="apiKey", apiKey=self._account.api_key)

    def call(self, method: str, **params: Any) -> Json:
        return self.request(method, params, response_model=RootModel[Json]).root

    def watch(self) -> None:
        """Block while the server runs, then raise the error that ended it."""
        while True:
            self.next_notification()

    def _coerce_notification(self, method: str, params: object) -> Notification:
        # The SDK's own queues would let a request for approval overtake the patch that it is about.
        self._on_notification(method, params if isinstance(params, dict) else {})
        return Notification(method="handled", payload=UnknownNotification(params={}))


@contextmanager
def ready(account: Account) -> Iterator[AppServer]:
    """A server for questions that need no turn."""
    server = AppServer(account)
    with server:
        server.greet()
        yield server
