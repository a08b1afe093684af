"""The needs and waits that come from tasks themselves. `hosting/hooks.py` sets their order."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from functools import cache

from django.db.models import Exists, F, Max, Min, OuterRef, Q, QuerySet, Subquery
from django.utils import timezone

from agents.events import FailureKind
from orchestrator.core.db import RareRows
from orchestrator.core.text import first_line, listing
from tasks import budgets, hooks
from tasks.attention import Item, Wait
from tasks.models import (
    BEGUN_STATUSES,
    CLOSED_STATUSES,
    Activity,
    AgentEdit,
    Card,
    CardKind,
    CardState,
    Dependency,
    EditState,
    Status,
    Task,
    Turn,
    TurnState,
)
from worktrees.models import SharedChange, SharedChangeState

_CONTROLS = "tasks/attention.html#"
_CUT_SHORT = (TurnState.FAILED, TurnState.INTERRUPTED)
_OUTAGES = {
    FailureKind.LOGIN.value: "Login failed",
    FailureKind.USAGE_LIMIT.value: "Usage limit",
    FailureKind.UNREACHABLE.value: "Cannot connect",
    FailureKind.SERVER_ERROR.value: "Model server failing",
}
_OPEN_CARDS = RareRows(
    Card.objects.filter(state=CardState.OPEN).select_related("message").order_by("pk")
)
_STRANDED = RareRows(
    Turn.objects.live().filter(worker__is_lost=True).defer("prompt").select_related("worker")
)
_SHARED_CHANGES = RareRows(
    SharedChange.objects.filter(state=SharedChangeState.NEW).annotate(task_id=F("checkout__task"))
)
_PAUSED = RareRows(Turn.objects.filter(state=TurnState.STOPPED, failure__endswith="budget"))
_NEW_EDITS = RareRows(AgentEdit.objects.filter(state=EditState.NEW).select_related("message"))


def open_cards(tasks: QuerySet[Task]) -> Iterator[Item]:
    for card in _OPEN_CARDS.filter(task__in=tasks):
        yield Item(
            card.task_id,
            "permission" if card.kind == CardKind.PERMISSION else "question",
            Activity[CardKind(card.kind).name].label,
            card.message.created_at,
            first_line(card.message.text, 200),
            f"{_CONTROLS}card",
            card,
        )


def last_turns(tasks: QuerySet[Task]) -> QuerySet[Turn]:
    """The last turn of each started, open task, unless an open card is shown instead."""
    last, without_card = _last_turn_queries()
    last_ids = tasks.filter(status__in=BEGUN_STATUSES).annotate(last=last).values("last")
    return without_card.filter(pk__in=last_ids)


@cache
def _last_turn_queries() -> tuple[Subquery, QuerySet[Turn]]:
    """Cached, because building these queries takes far longer than running them."""
    last = Turn.objects.filter(task=OuterRef("pk")).order_by("-pk").values("pk")[:1]
    # A plan's card stays open across later turns, so it replaces only the turn that made it.
    replaces_turn = ~Q(kind=CardKind.PLAN) | Q(message__turn=OuterRef("pk"))
    asking = Card.objects.filter(replaces_turn, state=CardState.OPEN, task=OuterRef("task"))
    return Subquery(last), Turn.objects.filter(~Exists(asking)).defer("prompt")


def failed_turns(tasks: QuerySet[Task]) -> Iterator[Item]:
    failed = last_turns(tasks).filter(state__in=_CUT_SHORT)
    outage_start = cache(_outage_start)
    for turn in failed.annotate(resume_at=F("task__resume_at"), next_agent=F("task__agent")):
        if turn.failure == FailureKind.LOGIN and turn.resume_at:
            continue  # the login works again, and a retry is already scheduled
        outage = _OUTAGES.get(turn.failure) if turn.agent == turn.next_agent else None
        yield Item(
            turn.task_id,
            "turn_failure",
            outage or turn.get_state_display(),
            (outage and outage_start(turn.agent, turn.failure)) or turn.ended_at or turn.created_at,
            turn.last_words,
            _CONTROLS + ("outage" if outage else "failure"),
            turn,
            outage=f"outage-{turn.agent}-{turn.failure}" if outage else "",
        )


def paused_turns(tasks: QuerySet[Task]) -> Iterator[Item]:
    if not _PAUSED.exists():
        return
    for turn in last_turns(tasks).filter(state=TurnState.STOPPED, failure__endswith="budget"):
        yield Item(
            turn.task_id,
            "budget",
            "Budget reached",
            turn.ended_at or turn.created_at,
            turn.last_words,
            f"{_CONTROLS}budget",
            turn,
            outage="" if turn.failure == budgets.OF_TASK else turn.failure,
        )


def lost_workers(tasks: QuerySet[Task]) -> Iterator[Item]:
    for turn in _STRANDED.filter(task__in=tasks):
        if worker := turn.worker:
            yield Item(
                turn.task_id,
                "worker_lost",
                "Worker lost",
                worker.expires_at,
                f"{worker} has stopped answering.",
                f"{_CONTROLS}worker",
                turn,
                outage=f"worker-{worker.pk}",
            )


def _outage_start(agent: str, failure: str) -> datetime | None:
    """When the agent first failed this way since it last worked, so a retry is not a new need."""
    turns = Turn.objects.filter(agent=agent)
    failed = turns.filter(state=TurnState.FAILED, failure=failure, task__in=Task.objects.open())
    if worked := turns.filter(state=TurnState.OK).only("started_at").last():
        failed = failed.filter(ended_at__gt=worked.started_at)
    start: datetime | None = failed.aggregate(first=Min("ended_at"))["first"]
    ever = turns.filter(failure=failure)
    return start or ever.aggregate(last=Max("ended_at"))["last"]


def shared_changes(tasks: QuerySet[Task]) -> Iterator[Item]:
    for change in _SHARED_CHANGES.filter(checkout__task__in=tasks):
        yield Item(
            change.task_id,
            "shared_change",
            "Your git state changed",
            change.created_at,
            change.summary,
            f"{_CONTROLS}shared-change",
            change,
        )


def new_agent_edits(tasks: QuerySet[Task]) -> Iterator[Item]:
    for edit in _NEW_EDITS.filter(task__in=tasks):
        said = edit.message
        yield Item(
            edit.task_id,
            "agent_edit",
            "Edited by an agent",
            said.created_at,
            said.text,
            f"{_CONTROLS}edit",
            edit,
        )


def unseen_work(tasks: QuerySet[Task]) -> Iterator[Item]:
    for turn in last_turns(tasks).filter(state=TurnState.OK, ended_at__gt=F("task__seen_at")):
        yield Item(
            turn.task_id,
            "finished",
            "Finished",
            turn.ended_at or turn.created_at,
            turn.last_words,
            f"{_CONTROLS}finished",
            turn,
        )


def timed_waits(tasks: QuerySet[Task]) -> Iterator[Wait]:
    for field, reason in (
        ("snoozed_until", "Snoozed until"),
        ("resume_at", "Resumes at"),
        ("start_at", "Starts at"),
    ):
        due = tasks.filter(**{f"{field}__gt": timezone.now()}).exclude(status__in=CLOSED_STATUSES)
        for pk, moment in due.values_list("pk", field):
            yield Wait(pk, reason, moment)


def blockers(tasks: QuerySet[Task]) -> Iterator[Wait]:
    unmet = Dependency.objects.unmet().filter(task__in=tasks, task__status=Status.NOT_STARTED)
    titles = defaultdict(list)
    for pk, title in unmet.values_list("task", "blocker__title"):
        titles[pk].append(f"“{title}”")
    return (Wait(pk, f"Blocked by {listing(names, 3)}") for pk, names in titles.items())


def turns_in_line(tasks: QuerySet[Task]) -> Iterator[Wait]:
    waiting = Turn.objects.filter(task__in=tasks, state=TurnState.WAITING)
    if ids := list(waiting.values_list("task", flat=True)):
        holds = {pk: reason for reason, held in hooks.TURN_HOLDS for pk in held()}
        yield from (
            Wait(pk, f"Waits for {holds[pk]}" if pk in holds else "In line to run") for pk in ids
        )
