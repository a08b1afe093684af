"""One browser's view of one shell.

Binary frames are the terminal's bytes, either way. Text frames are JSON: from the browser, its
size and how much it has drawn; from us, where the output starts, and that it has ended.
"""

import asyncio
import json
from contextlib import suppress
from typing import Any

from asgiref.sync import sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django import forms

from orchestrator.core import gate
from orchestrator.core.errors import Refusal
from orchestrator.core.forms import cleaned
from orchestrator.core.lookup import find
from tasks import terminal_sessions
from tasks.models import Task
from tasks.places import PlaceForm, find_place
from terminal import shells
from terminal.shells import Shell

PING_SECONDS = 8
_MOST_IN_FLIGHT = 128 * 1024


class _SizeForm(forms.Form):
    rows = forms.IntegerField(min_value=1, max_value=1000)
    columns = forms.IntegerField(min_value=1, max_value=1000)


class _PositionForm(forms.Form):
    shown = forms.IntegerField(min_value=0, required=False)


def _resume_command(task_id: int) -> str | None:
    return terminal_sessions.resume_command(find(Task.objects.with_activity(), task_id))


class TerminalConsumer(AsyncWebsocketConsumer):  # type: ignore[misc]
    _shell: Shell | None = None

    async def __call__(self, *arguments: Any) -> None:
        try:
            await super().__call__(*arguments)
        finally:
            if self._shell:
                self._sending.cancel()
                self._shell.viewers.discard(self)
                self._shell.note_progress()

    async def connect(self) -> None:
        await self.accept()
        asked = gate.as_request(self.scope).GET
        try:
            self.shown: int = cleaned(_PositionForm(asked))["shown"] or 0
            shell = await self._shell_for(asked)
        except Refusal as refusal:
            await self._say(ended=refusal.message)
            await self.close()
            return
        self.has_news = asyncio.Event()
        self._shell, self._sending = shell, asyncio.create_task(self._send_output(shell))
        shell.viewers.add(self)

    async def _shell_for(self, asked: Any) -> Shell:
        if asked.get("shell"):
            if found := shells.get(asked["shell"]):
                return found
            raise Refusal("not_found", "This shell has ended.")
        place, size = cleaned(PlaceForm(asked)), cleaned(_SizeForm(asked))
        shell = await sync_to_async(lambda: shells.spawn(find_place(**place), **size))()
        shell.begin()
        if asked.get("resumes") and (
            command := await sync_to_async(_resume_command)(place["task"])
        ):
            shell.type(f"{command}\n".encode())
        return shell

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        if not self._shell:
            return
        if bytes_data:
            self._shell.type(bytes_data)
            return
        with suppress(ValueError, TypeError, Refusal):
            said = dict(json.loads(text_data or ""))
            if "shown" in said:
                self.shown = max(self.shown, int(said["shown"]))
                self.has_news.set()
                self._shell.note_progress()
            else:
                self._shell.resize(**cleaned(_SizeForm(said)))

    async def _send_output(self, shell: Shell) -> None:
        sent, is_first = self.shown, True
        while True:
            self.has_news.clear()
            start, data = shell.output_from(sent, _MOST_IN_FLIGHT - (sent - self.shown))
            if is_first or start != sent:
                await self._say(shell=shell.id, start=start, replayUntil=shell.written)
                self.shown, is_first = start, False
            sent = start + len(data)
            if data:
                await self.send(bytes_data=data)
            elif shell.has_ended and sent == shell.written:
                await self._say(ended="")
                await self.close()
                return
            else:
                await self._wait()

    async def _wait(self) -> None:
        try:
            async with asyncio.timeout(PING_SECONDS):
                await self.has_news.wait()
        except TimeoutError:
            await self._say()  # so that the page can tell a quiet shell from a dead connection

    async def _say(self, **what: object) -> None:
        await self.send(text_data=json.dumps(what))
