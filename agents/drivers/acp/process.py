"""Starts the agent's command, and speaks JSON-RPC to it in plain JSON."""

import asyncio
import os
import shlex
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import acp
from acp.connection import Connection
from acp.transports import spawn_stdio_transport

from agents.contract import Account
from agents.drivers.acp import own_folders
from agents.events import FailureKind, TurnFailed
from orchestrator.core.sandbox import launching
from orchestrator.core.sandbox.policy import Policy

Json = dict[str, Any]
Handler = Callable[[str, Any, bool], Awaitable[Any]]

_GREETING_SECONDS = 45
_LONGEST_LINE = 256 * 2**20
_WE_SHOW: Json = {"session": {"notices": {}, "compaction": {}}}
AUTH_REQUIRED = -32000
# ACP has an error code only for a missing login. Other failures are recognised by their text.
_FAILURE_PHRASES = {
    FailureKind.LOGIN: ("401", "authenticat", "api key"),
    FailureKind.USAGE_LIMIT: ("429", "usage limit", "rate limit", "quota"),
    FailureKind.CONTEXT_FULL: ("too long", "context length", "context window"),
    FailureKind.SERVER_ERROR: ("overloaded", "internal server error", "service unavailable"),
    FailureKind.UNREACHABLE: ("econnrefused", "enotfound", "fetch failed", "unable to connect"),
}


@asynccontextmanager
async def start(
    account: Account,
    directory: Path,
    environment: Mapping[str, str],
    handler: Handler,
    policy: Policy | None = None,
) -> AsyncIterator[tuple[Connection, Json]]:
    """Start the agent, and yield the connection and the agent's capabilities."""
    async with AsyncExitStack() as stack:
        errors = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        try:
            reader, writer, _ = await stack.enter_async_context(
                spawn_stdio_transport(
                    *launching.prefix_with_own_session(
                        policy and own_folders.opened_in(policy, account)
                    ),
                    *_command(account),
                    env={**os.environ, **environment},
                    cwd=directory,
                    stderr=errors.fileno(),
                    limit=_LONGEST_LINE,
                    shutdown_timeout=0.4,
                )
            )
            connection = Connection(handler, writer, reader)
            stack.push_async_callback(connection.close)
            async with asyncio.timeout(_GREETING_SECONDS):
                greeting = {"protocolVersion": acp.PROTOCOL_VERSION, "clientCapabilities": _WE_SHOW}
                answer = await connection.send_request("initialize", greeting)
            if (version := answer.get("protocolVersion")) != acp.PROTOCOL_VERSION:
                ours = f"Orchestrator speaks version {acp.PROTOCOL_VERSION}"
                raise TurnFailed(FailureKind.OTHER, f"The agent speaks ACP {version}. {ours}.")
            yield connection, answer.get("agentCapabilities") or {}
        except acp.RequestError as error:
            raise _failure(error) from error
        except TimeoutError as error:
            message = (
                "The command did not answer as an ACP agent. Does it need a flag, such as --acp?"
            )
            raise TurnFailed(FailureKind.OTHER, message) from error
        except OSError as error:
            errors.seek(max(0, errors.seek(0, os.SEEK_END) - 2000))
            last_words = errors.read().decode(errors="replace")
            message = f"The agent's command failed: {error}\n{last_words}".strip()
            raise TurnFailed(FailureKind.OTHER, message) from error


def _command(account: Account) -> list[str]:
    try:
        words = shlex.split(account.settings.get("command", ""))
    except ValueError as error:
        raise TurnFailed(
            FailureKind.OTHER, f"The agent's command cannot be read: {error}."
        ) from error
    if not words:
        raise TurnFailed(FailureKind.OTHER, "Give the agent's command in Settings first.")
    return [os.path.expanduser(word) for word in words]  # noqa: PTH111 - not all of them are paths


def _failure(error: acp.RequestError) -> TurnFailed:
    message = f"{error} {error.data or ''}".strip()
    kinds = (
        kind for kind, words in _FAILURE_PHRASES.items() if any(w in message.lower() for w in words)
    )
    fallback = FailureKind.LOGIN if error.code == AUTH_REQUIRED else FailureKind.OTHER
    return TurnFailed(next(kinds, fallback), message)
