"""Stores streamed text as it grows."""

import time

from orchestrator.core import db
from orchestrator.core.text import storable
from tasks import transcript
from tasks.events import publish_message
from tasks.models import Message, Role, Turn

BATCH_SECONDS = 0.06
# Each batch stores and renders the whole block, so a long one is batched more coarsely.
_CHARACTERS_PER_BATCH_SECOND = 100_000


class TextBlock:
    """One streamed message. Set `text`; it is written to the database in batches."""

    def __init__(self, turn: Turn, role: Role = Role.ASSISTANT) -> None:
        self.role, self.text = role, ""
        self._turn = turn
        self._message_id: int | None = None
        self._stored, self._due_at = "", 0.0

    def store_if_due(self) -> None:
        if time.monotonic() >= self._due_at:
            self.store()

    def store(self) -> None:
        if self.text == self._stored or not self.text.strip():
            return
        if self._message_id is None:
            message = transcript.add(self._turn.task, self.role, self.text, turn=self._turn)
            self._message_id = message.pk  # set only after the commit, which a full disk can fail
        else:
            with db.write():
                Message.objects.filter(pk=self._message_id).update(text=storable(self.text))
                publish_message(self._turn.task_id, self._message_id)
        pause = max(BATCH_SECONDS, len(self.text) / _CHARACTERS_PER_BATCH_SECOND)
        self._stored, self._due_at = self.text, time.monotonic() + pause
