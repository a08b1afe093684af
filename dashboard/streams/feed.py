import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder

from orchestrator.core.events import EVERYONE, Batch


@dataclass(frozen=True)
class Frame:
    """One server-sent event."""

    name: str
    data: Any

    def encode(self, cursor: int | None = None) -> bytes:
        position = "" if cursor is None else f"id: {cursor}\n"
        data = json.dumps(self.data, cls=DjangoJSONEncoder)
        return f"{position}event: {self.name}\ndata: {data}\n\n".encode()


class Feed(ABC):
    """Says what one stream sends for the events that it follows."""

    channels: Sequence[str] = (EVERYONE,)

    def opening(self) -> Iterable[Frame]:
        """The first frames for a client that connects without a cursor."""
        return ()

    def after_a_gap(self) -> Iterable[Frame]:
        """The first frames for a client whose cursor is too old to replay from."""
        return [Frame("reset", {}), *self.opening()]

    @abstractmethod
    def frames(self, batch: Batch) -> Iterable[Frame]: ...
