"""Reports a failed turn, and retries it if that can help. Queued messages are always kept."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.utils import timezone

from agents.events import FailureKind
from orchestrator.core import db, environment
from orchestrator.core.text import clip
from tasks import transcript
from tasks.models import Role, Task, Turn, TurnState
from tasks.turns import handoffs, lifecycle

# Tasks that resume together would hit the same limit again, or race to refresh one login.
STAGGER = timedelta(seconds=3)
MOST_RETRIES = 12
DISK_FULL = "disk_full"
_FIRST_PAUSE = {
    FailureKind.UNREACHABLE: timedelta(seconds=30),
    FailureKind.SERVER_ERROR: timedelta(seconds=30),
    FailureKind.USAGE_LIMIT: timedelta(minutes=5),
}
_LONGEST_PAUSE = timedelta(hours=1)
_HEADLINES = {
    FailureKind.LOGIN: "{agent} is not signed in, or its login has expired.",
    FailureKind.USAGE_LIMIT: "{agent} has reached a usage limit.",
    FailureKind.CONTEXT_FULL: "The conversation no longer fits the model's context window.",
    FailureKind.UNREACHABLE: "{agent} cannot reach its model.",
    FailureKind.SERVER_ERROR: "{agent}’s model server is overloaded or has a fault.",
    FailureKind.BLOCKED: "One of your hooks kept this message from {agent}.",
    FailureKind.SESSION_LOST: "{agent} no longer has this task's session.",
}


@dataclass(frozen=True)
class Failure:
    kind: str  # a FailureKind, or the code of the refusal that kept the agent from starting
    message: str
    resets_at: datetime | None = None


def disk_full(detail: str) -> Failure:
    return Failure(DISK_FULL, f"The disk is full. Free some space, then retry.\n{detail}")


def handle(turn: Turn, failure: Failure) -> None:
    task = turn.task
    kind = next((each for each in FailureKind if each == failure.kind), FailureKind.OTHER)
    headline = _HEADLINES.get(kind, "").format(agent=task.agent_label)
    if kind is FailureKind.SESSION_LOST and task.session:
        handoffs.end_session(task, f"{headline} It starts again from a summary.")
        lifecycle.begin(task)
        return
    if failure.resets_at:
        local = failure.resets_at.astimezone(environment.persons_time_zone())
        headline += f" It resets at {local:%H:%M %Z on %d %b}."
    transcript.add(
        task, Role.ERROR, f"{headline}\n{clip(failure.message, 4000)}".strip(), turn=turn
    )
    if kind in _FIRST_PAUSE and (repeats := _repeats(task, kind)) < MOST_RETRIES:
        after_pause = timezone.now() + min(_FIRST_PAUSE[kind] * 2**repeats, _LONGEST_PAUSE)
        is_ahead = failure.resets_at and failure.resets_at > timezone.now()
        _schedule(task, failure.resets_at if failure.resets_at and is_ahead else after_pause)


def _repeats(task: Task, kind: str) -> int:
    """How many turns in a row before the last one failed the same way."""
    earlier = task.turns.order_by("-pk").values_list("failure", flat=True)[1 : MOST_RETRIES + 1]
    return len(list(itertools.takewhile(lambda failure: failure == kind, earlier)))


def _schedule(task: Task, earliest: datetime) -> None:
    others = Task.objects.filter(agent=task.agent, resume_at__gt=earliest - STAGGER)
    for taken in (
        others.exclude(pk=task.pk).order_by("resume_at").values_list("resume_at", flat=True)
    ):
        if taken and taken < earliest + STAGGER:
            earliest = taken + STAGGER
    task.update(resume_at=earliest)


def resume_after_reconnect(agent: str) -> None:
    with db.write(durable=True):
        for task in Task.objects.awaiting_login().filter(agent=agent).order_by("pk"):
            _schedule(task, timezone.now())


def retry_staggered(ids: Sequence[int]) -> None:
    with db.write(durable=True):
        for task in Task.objects.open().with_activity().filter(pk__in=ids).order_by("pk"):
            if task.turn_state == TurnState.FAILED:
                _schedule(task, timezone.now())
