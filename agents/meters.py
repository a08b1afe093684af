"""How much of each subscription window is used, as the agent last reported it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from django.utils import timezone

from agents.events import PlanWindow
from agents.models import AgentStatus
from orchestrator.core import db


@dataclass(frozen=True)
class Meter:
    name: str
    used_percent: float
    resets_at: datetime | None
    read_at: datetime

    @property
    def has_reset(self) -> bool:
        return bool(self.resets_at and self.resets_at <= timezone.now())


def record(agent: str, windows: Sequence[PlanWindow]) -> None:
    """This tells no open page: a reading comes with each model request."""
    now = timezone.now().timestamp()
    with db.write():
        status, _ = AgentStatus.objects.get_or_create(agent=agent)
        status.plan_windows |= {
            each.name: [each.used_percent, each.resets_at and each.resets_at.timestamp(), now]
            for each in windows
        }
        status.save(update_fields=["plan_windows"])


def of(status: AgentStatus) -> list[Meter]:
    return [
        Meter(name, used, resets and _moment(resets), _moment(read))
        for name, (used, resets, read) in status.plan_windows.items()
    ]


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
