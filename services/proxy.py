"""Passes requests and WebSockets at a service's hostname on to its port, on loopback only."""

import asyncio
import socket
from collections.abc import AsyncIterator, Coroutine
from contextlib import suppress
from typing import Any

import httpx
from asgiref.sync import sync_to_async
from django.conf import settings
from django.http import HttpResponse
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, WebSocketException

from orchestrator.core import gate
from orchestrator.core.gate import Scope
from services import hostnames, proxy_headers, visitors

_MOST_BUFFERED_BYTES = 2**20
_LOOPBACK = ("127.0.0.1", "::1")


async def serve(slug: str, scope: Scope, receive: Any, send: Any) -> None:
    admission = await sync_to_async(_admit)(slug, scope)
    if isinstance(admission, HttpResponse):
        await gate.refuse(scope, admission, send)
        return
    relay = _relay_request if scope["type"] == "http" else _relay_socket
    try:
        await _first_of(
            relay(admission, scope, receive, send), _until_turned_away(slug, scope, send)
        )
    except ConnectionRefusedError:
        await gate.refuse(scope, visitors.notice(502, "This service is not answering."), send)


def _admit(slug: str, scope: Scope) -> int | HttpResponse:
    """The service's port if the request may reach it, or else the response to send instead."""
    if (service := hostnames.service_at(slug)) is None or not scope["raw_path"].startswith(b"/"):
        return visitors.notice(404, "There is no such service.")
    if refusal := visitors.check_access(service, gate.as_request(scope)):
        return refusal
    return service.listening_on or visitors.notice(503, "This service is not running.")


async def _until_turned_away(slug: str, scope: Scope, send: Any) -> None:
    """Recheck access at intervals, and drop the connection once the visitor has lost it."""
    while True:
        await asyncio.sleep(gate.RECHECK_SECONDS)
        if isinstance(await sync_to_async(_admit)(slug, scope), HttpResponse):
            return _drop(send)


async def _first_of(*jobs: Coroutine[Any, Any, None]) -> None:
    tasks = [asyncio.create_task(job) for job in jobs]
    try:
        for finished in (await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED))[0]:
            finished.result()
    finally:
        for task in tasks:
            task.cancel()


def _target(scope: Scope) -> bytes:
    query: bytes = scope["query_string"]
    return bytes(scope["raw_path"] + (b"?" + query if query else b""))


def _origin(scope: Scope) -> bytes:
    return bytes(f"{scope['scheme']}://".encode() + dict(scope["headers"])[b"host"])


async def _relay_request(port: int, scope: Scope, receive: Any, send: Any) -> None:
    body = b"".join([piece async for piece in _body(receive)])
    headers = proxy_headers.for_service(scope["headers"], _origin(scope), port)

    async def until_the_visitor_leaves() -> None:
        await receive()

    async def ask(transport: httpx.AsyncHTTPTransport) -> None:
        for host in _LOOPBACK:
            url = httpx.URL(scheme="http", host=host, port=port)
            extensions = {"target": _target(scope)}  # the raw path, which httpx would normalize
            request = httpx.Request(
                scope["method"], url, headers=headers, content=body, extensions=extensions
            )
            try:
                response = await transport.handle_async_request(request)
            except httpx.ConnectError:
                continue
            except httpx.TransportError:
                break  # the service may have acted on the request, so do not retry
            with suppress(httpx.TransportError):
                await _answer(response, port, scope, send)
            return
        raise ConnectionRefusedError

    async with httpx.AsyncHTTPTransport(verify=False, trust_env=False) as transport:
        await _first_of(ask(transport), until_the_visitor_leaves())


async def _body(receive: Any) -> AsyncIterator[bytes]:
    message = {"more_body": True}
    while message.get("more_body"):
        message = await receive()
        yield bytes(message.get("body", b""))


async def _answer(response: httpx.Response, port: int, scope: Scope, send: Any) -> None:
    headers = proxy_headers.for_visitor(response.headers.raw, _origin(scope), port)
    await send({"type": "http.response.start", "status": response.status_code, "headers": headers})
    await send({"type": "http.response.body", "more_body": True})  # so that the headers go now
    try:
        async for piece in response.aiter_raw():
            await send({"type": "http.response.body", "body": piece, "more_body": True})
            await _drained(send)
    except httpx.TransportError:
        _drop(send)  # so that a partial response does not look complete
    else:
        await send({"type": "http.response.body"})


async def _relay_socket(port: int, scope: Scope, receive: Any, send: Any) -> None:
    await receive()
    headers = proxy_headers.for_service(scope["headers"], _origin(scope), port)[1:]
    try:
        upstream = await connect(
            f"ws://localhost:{port}{_target(scope).decode()}",
            sock=await asyncio.to_thread(_connect, port),
            additional_headers=[
                (name.decode(), value.decode("latin-1")) for name, value in headers
            ],
            subprotocols=scope.get("subprotocols") or None,
            user_agent_header=None,
            compression=None,
            ping_interval=None,
            max_size=settings.MOST_WEBSOCKET_BYTES,
        )
    except (WebSocketException, OSError, ValueError):
        raise ConnectionRefusedError from None
    async with upstream:
        await send({"type": "websocket.accept", "subprotocol": upstream.subprotocol})
        with suppress(ConnectionClosed):
            await _first_of(_to_service(upstream, receive), _to_visitor(upstream, send))
    code = upstream.close_code or 0
    await send({"type": "websocket.close", "code": code if 3000 <= code < 5000 else 1000})


def _connect(port: int) -> socket.socket:
    """Connect by hand: given a socket, the WebSocket client follows no redirect and no proxy."""
    for host in _LOOPBACK:
        with suppress(OSError):
            return socket.create_connection((host, port), timeout=10)
    raise ConnectionRefusedError


async def _to_service(upstream: ClientConnection, receive: Any) -> None:
    while (message := await receive())["type"] == "websocket.receive":
        await upstream.send(message["bytes"] if message.get("text") is None else message["text"])


async def _to_visitor(upstream: ClientConnection, send: Any) -> None:
    async for message in upstream:
        await send(
            {"type": "websocket.send", "text" if isinstance(message, str) else "bytes": message}
        )
        await _drained(send)


def _transport(send: Any) -> Any:
    """ASGI has no way to wait for a slow reader or to cut one off, so this reaches into Daphne."""
    return send.args[0].transport


async def _drained(send: Any) -> None:
    while (transport := _transport(send)) and transport.connected:
        if len(transport.dataBuffer) + transport._tempDataLen < _MOST_BUFFERED_BYTES:
            return
        await asyncio.sleep(0.01)


def _drop(send: Any) -> None:
    if transport := _transport(send):
        transport.abortConnection()
