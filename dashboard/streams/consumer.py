"""Serves any feed as server-sent events.

Delivery: at least once. Only the last frame of a batch includes the cursor, so a reader that is
cut off mid-batch gets the whole batch again.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from channels.exceptions import StopConsumer
from channels.generic.http import AsyncHttpConsumer
from django import forms
from django.http import HttpRequest

from dashboard.streams.feed import Feed, Frame
from orchestrator.core import events, gate, responses, wakeups
from orchestrator.core.budgets import helpers
from orchestrator.core.errors import Refusal
from orchestrator.core.forms import cleaned

# A page that misses a few pings treats its connection as dead.
PING_SECONDS = 4
_PAUSE_SECONDS = 0.01  # so that a burst of commits is read as one
_HEADERS = [
    (b"Content-Type", b"text/event-stream"),
    (b"Cache-Control", b"no-store, no-transform"),
    (b"X-Accel-Buffering", b"no"),
]

# A pool of our own: in asgiref's one shared thread, a slow batch would block every other stream.
# A thread starts only when the others are busy, and keeps its connection to the database.
_readers = ThreadPoolExecutor(16, "stream")

Result = TypeVar("Result")
FeedMaker = Callable[[dict[str, Any]], Feed]  # given the values in the query and the path

logger = logging.getLogger(__name__)


async def _in_a_reader(work: Callable[[], Result]) -> Result:
    with helpers.shared_budget(for_stream=True):
        return await sync_to_async(work, thread_sensitive=False, executor=_readers)()


class _StreamForm(forms.Form):
    project = forms.IntegerField(min_value=1, max_value=2**62, required=False)
    task = forms.IntegerField(min_value=1, max_value=2**62, required=False)
    after = forms.IntegerField(min_value=0, max_value=2**62, required=False)


class StreamConsumer(AsyncHttpConsumer):  # type: ignore[misc]
    _streaming: asyncio.Task[None] | None = None
    _feed: Feed
    _cursor: int

    def __init__(self, make_feed: FeedMaker) -> None:
        super().__init__()
        self._make_feed = make_feed

    async def __call__(self, *arguments: Any) -> None:
        try:
            await super().__call__(*arguments)
        finally:
            await self.disconnect()  # also when the login gate ends the stream

    async def http_request(self, message: dict[str, Any]) -> None:
        if message.get("more_body"):
            return
        request = gate.as_request(self.scope)
        try:
            opening = await _in_a_reader(lambda: self._open(request))
        except Refusal as refusal:
            await responses.send_over_asgi(responses.refuse(request, refusal), self.send)
            raise StopConsumer from None
        # Stream in an asyncio task, so that this consumer can still receive the disconnect.
        self._streaming = asyncio.create_task(self._stream(opening))

    async def disconnect(self) -> None:
        if self._streaming:
            self._streaming.cancel()

    def _open(self, request: HttpRequest) -> bytes:
        last_seen = request.headers.get("Last-Event-ID") or request.GET.get("after")
        asked = cleaned(_StreamForm({**request.GET.dict(), "after": last_seen}))
        self._feed = self._make_feed(asked | self.scope["url_route"]["kwargs"])
        after = asked["after"]
        frames: Iterable[Frame] = ()
        if after is not None and events.can_replay_from(after):
            self._cursor = after
        else:
            self._cursor = events.cursor()
            frames = self._feed.opening() if after is None else self._feed.after_a_gap()
        return self._encode([*frames, Frame("ping", {})])

    async def _stream(self, opening: bytes) -> None:
        await self.send_headers(headers=_HEADERS)
        await self.send_body(opening, more_body=True)
        try:
            await self._follow()
        except Exception:
            logger.exception("A stream hit a fault")
            await self.send_body(b"")

    async def _follow(self) -> None:
        ping_at = time.monotonic() + PING_SECONDS
        committed, loop = asyncio.Event(), asyncio.get_running_loop()
        with wakeups.listening(
            lambda: loop.call_soon_threadsafe(committed.set), self._feed.channels
        ):
            while True:
                committed.clear()
                body, has_more = await _in_a_reader(self._read)
                if body or time.monotonic() >= ping_at:
                    await self.send_body(body or self._encode([Frame("ping", {})]), more_body=True)
                    ping_at = time.monotonic() + PING_SECONDS
                if not has_more:
                    await asyncio.sleep(_PAUSE_SECONDS)
                    with suppress(TimeoutError):
                        async with asyncio.timeout(ping_at - time.monotonic()):
                            await committed.wait()

    def _read(self) -> tuple[bytes, bool]:
        batch = events.since(self._cursor, self._feed.channels)
        frames = list(self._feed.frames(batch)) if batch.events else []
        self._cursor = batch.cursor
        return self._encode(frames), len(batch.events) == events.BATCH_SIZE

    def _encode(self, frames: list[Frame]) -> bytes:
        return b"".join(
            frame.encode(self._cursor if frame is frames[-1] else None) for frame in frames
        )
