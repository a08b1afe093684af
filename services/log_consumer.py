"""Sends a service's log to a terminal, in the frames of `terminal.consumer`."""

import asyncio
import json
import time
from contextlib import closing
from typing import Any

from channels.generic.websocket import AsyncWebsocketConsumer

from orchestrator.core import gate
from services.log import LogReader
from services.models import Service

_POLL_SECONDS = 0.1
_PING_SECONDS = 8


class LogConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    _following: asyncio.Task[None] | None = None
    _is_drawn = True

    async def __call__(self, *arguments: Any) -> None:
        try:
            await super().__call__(*arguments)
        finally:
            if self._following:
                self._following.cancel()

    async def connect(self) -> None:
        asked = gate.as_request(self.scope).GET.get("service", "")
        if asked.isascii() and asked.isdecimal():
            await self.accept()
            self._following = asyncio.create_task(self._follow(Service(pk=int(asked[:18]))))
        else:
            await self.close()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if text_data and "shown" in text_data:
            self._is_drawn = True

    async def _follow(self, service: Service) -> None:
        spoke_at = 0.0
        with closing(LogReader(service.log_file)) as reader:
            while True:
                # One piece at a time, so that a slow reader skips ahead and nothing piles up.
                is_new, data = reader.read() if self._is_drawn else (False, b"")
                if is_new or time.monotonic() > spoke_at + _PING_SECONDS:
                    await self.send(text_data=json.dumps({"start": 0} if is_new else {}))
                    spoke_at = time.monotonic()
                if data:
                    self._is_drawn = False
                    await self.send(bytes_data=data)
                await asyncio.sleep(_POLL_SECONDS)
