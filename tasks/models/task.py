import secrets
from pathlib import Path
from typing import Self

from django.db import models
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact
from django.urls import reverse
from django.utils import timezone

from agents import registry
from agents.contract import Mode
from agents.events import FailureKind
from agents.models import MODE_CHOICES
from orchestrator.core.models import one_of
from projects.models import Project
from tasks.models.message import Card, CardKind, CardState, QueuedMessage
from tasks.models.turn import LIVE_STATES, Turn, TurnState

TITLE_LENGTH = 200


class Status(models.TextChoices):
    SUGGESTED = "suggested"
    NOT_STARTED = "not_started", "Not started"
    IN_PROGRESS = "in_progress", "In progress"
    IN_REVIEW = "in_review", "In review"
    DONE = "done"
    CANCELLED = "cancelled"


CLOSED_STATUSES = (Status.DONE, Status.CANCELLED)


class Activity(models.TextChoices):
    """What a task is doing, as the person sees it. Derived, never stored."""

    NOT_STARTED = "not_started", "Not started"
    WAITING = "waiting", "Waiting to start"
    WORKING = "working"
    QUESTION = "question", "Has a question"
    PERMISSION = "permission", "Asks permission"
    PLAN = "plan", "Has a plan"
    FAILED = "failed"
    INTERRUPTED = "interrupted"
    STOPPED = "stopped"
    FINISHED = "finished"
    MERGED = "merged"
    DONE = "done"
    CANCELLED = "cancelled"


_ACTIVITY_OF_TURN: dict[str, Activity] = {
    TurnState.WAITING: Activity.WAITING,
    TurnState.RUNNING: Activity.WORKING,
    TurnState.OK: Activity.FINISHED,
    TurnState.FAILED: Activity.FAILED,
    TurnState.STOPPED: Activity.STOPPED,
    TurnState.INTERRUPTED: Activity.INTERRUPTED,
}
_ATTENTION = {
    Activity.QUESTION: "question",
    Activity.PLAN: "question",
    Activity.PERMISSION: "permission",
    Activity.FAILED: "turn_failure",
    Activity.INTERRUPTED: "turn_failure",
}


class TaskQuerySet(models.QuerySet["Task"]):
    def with_activity(self) -> Self:
        """Adds what `Task.activity` reads, in the same query."""
        turns = Turn.objects.filter(task=OuterRef("pk")).order_by("-pk")
        cards = Card.objects.filter(task=OuterRef("pk"), state=CardState.OPEN).order_by("-pk")
        queue = QueuedMessage.objects.filter(task=OuterRef("pk")).order_by().values("task")
        return self.annotate(
            turn_state=Subquery(turns.values("state")[:1]),
            turn_failure=Subquery(turns.values("failure")[:1]),
            open_card_kind=Subquery(cards.values("kind")[:1]),
            queued=Coalesce(Subquery(queue.annotate(count=Count("pk")).values("count")), 0),
        )

    def awaiting_login(self) -> Self:
        last_turn = Turn.objects.filter(task=OuterRef("pk")).order_by("-pk")
        failure = Subquery(last_turn.values("failure")[:1])
        failed = self.open().filter(Exact(failure, FailureKind.LOGIN.value), resume_at=None)
        return failed.filter(agent=Subquery(last_turn.values("agent")[:1]))

    def open(self) -> Self:
        return self.exclude(status__in=CLOSED_STATUSES)

    def closed(self) -> Self:
        return self.filter(status__in=CLOSED_STATUSES)


class KeptTasks(models.Manager["Task"]):
    def get_queryset(self) -> models.QuerySet["Task"]:
        return super().get_queryset().filter(trashed_at=None)


KeptTaskManager = KeptTasks.from_queryset(TaskQuerySet)


def new_key() -> str:
    return secrets.token_hex(6)


class Task(models.Model):
    project = models.ForeignKey(Project, on_delete=models.PROTECT, related_name="tasks")
    key = models.CharField(
        max_length=12,
        default=new_key,
        editable=False,
        help_text="Names its refs, in a repository that instances may share.",
    )
    title = models.CharField(max_length=TITLE_LENGTH)
    description = models.TextField(blank=True)
    status = models.CharField(max_length=20, choices=Status, default=Status.NOT_STARTED)
    agent = models.CharField(max_length=40)
    model = models.CharField(max_length=200, blank=True)
    reasoning = models.CharField(max_length=200, blank=True)
    permission_mode = models.CharField(max_length=10, choices=MODE_CHOICES)
    generation = models.PositiveIntegerField(default=1)
    session = models.JSONField(null=True, blank=True, help_text="What its driver needs to resume.")
    instructions = models.TextField(
        blank=True, help_text="What its last turn was told of the project."
    )
    context_tokens = models.PositiveIntegerField(default=0)
    context_window = models.PositiveIntegerField(default=0)
    resume_at = models.DateTimeField(
        null=True, blank=True, db_index=True, help_text="When a failed turn is tried again."
    )
    base_branch = models.CharField(max_length=255, blank=True)
    branch = models.CharField(max_length=255, blank=True)
    worktree = models.TextField(blank=True)
    worktree_ready = models.BooleanField(
        default=False, help_text="Set once its files are checked out. No agent runs there before."
    )
    is_prepared = models.BooleanField(
        default=False, help_text="Whether its worktree's setup is behind it."
    )
    copied_files = models.JSONField(
        default=dict, blank=True, help_text="The digest of each, as it was copied."
    )
    reclaim_note = models.TextField(blank=True, help_text="Why its worktree was last passed over.")
    trashed_at = models.DateTimeField(null=True, blank=True)
    trashed_with_project = models.BooleanField(default=False)
    trash_note = models.TextField(blank=True, help_text="What is left to do, and why.")
    created_at = models.DateTimeField(default=timezone.now)
    active_at = models.DateTimeField(default=timezone.now)
    merged_at = models.DateTimeField(null=True, blank=True)

    objects = KeptTaskManager()
    with_trash = TaskQuerySet.as_manager()

    # Set by `with_activity`.
    turn_state: str | None
    turn_failure: str | None
    open_card_kind: str | None
    queued: int

    class Meta:
        constraints = [
            one_of("status", Status, table="task"),
            one_of("permission_mode", Mode, table="task"),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("task", args=[self.pk])

    @property
    def folder(self) -> Path:
        return Path(self.worktree)

    @property
    def agent_label(self) -> str:
        return registry.label(self.agent)

    @property
    def can_steer(self) -> bool:
        return registry.can_steer(self.agent)

    @property
    def context_percent(self) -> int | None:
        return (
            round(100 * self.context_tokens / self.context_window) if self.context_window else None
        )

    @property
    def is_closed(self) -> bool:
        return self.status in CLOSED_STATUSES

    @property
    def running(self) -> bool:
        return self.turn_state in LIVE_STATES

    @property
    def activity(self) -> Activity:
        if self.status == Status.DONE and self.merged_at:
            return Activity.MERGED
        if self.is_closed:
            return Activity(self.status)
        if self.open_card_kind:
            return Activity[CardKind(self.open_card_kind).name]
        return _ACTIVITY_OF_TURN.get(self.turn_state or "", Activity.NOT_STARTED)

    @property
    def attention(self) -> list[str]:
        """The ways in which it needs the person."""
        return [kind] if (kind := _ATTENTION.get(self.activity)) else []
