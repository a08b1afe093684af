from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

from django.db import models
from django.db.models import Count, F, OuterRef, Q, Subquery
from django.db.models.functions import Coalesce
from django.db.models.lookups import Exact
from django.urls import reverse
from django.utils import timezone

from agents import registry
from agents.contract import Mode
from agents.events import FailureKind
from agents.models import MODE_CHOICES
from agents.spending import amount_field
from orchestrator import settings
from orchestrator.core import events
from orchestrator.core.models import Announced, one_of
from projects.models import Project
from tasks import attention, hooks
from tasks.events import TaskChanged
from tasks.models.facts import CheckResult
from tasks.models.message import Card, CardKind, CardState, QueuedMessage
from tasks.models.turn import LIVE_STATES, Turn, TurnState
from worktrees.models import Checkout
from worktrees.models import checkout as checkout_model

TITLE_LENGTH = 200
RANK_STEP = 10**12
# In a list, the first attempt stands for all of them.
OWN_ROW = Q(first_attempt=None) | Q(first_attempt=F("pk"))


class Status(models.TextChoices):
    SUGGESTED = "suggested"
    NOT_STARTED = "not_started", "Not started"
    IN_PROGRESS = "in_progress", "In progress"
    IN_REVIEW = "in_review", "In review"
    DONE = "done"
    CANCELLED = "cancelled"


UNSTARTED_STATUSES = (Status.SUGGESTED, Status.NOT_STARTED)
BEGUN_STATUSES = (Status.IN_PROGRESS, Status.IN_REVIEW)
CLOSED_STATUSES = (Status.DONE, Status.CANCELLED)


class Priority(models.IntegerChoices):
    URGENT = 3
    HIGH = 2
    NORMAL = 1
    LOW = 0


class TrashState(models.TextChoices):
    KEPT = "kept", "Not in the trash"
    MOVING = "moving", "Its files are being moved to the trash, or back"
    TRASHED = "trashed", "In the trash"
    PURGING = "purging", "Being deleted for good"


class Activity(models.TextChoices):
    """What a task is doing, as the person sees it. Derived, never stored."""

    NOT_STARTED = "not_started", "Not started"
    SUGGESTED = "suggested"
    BLOCKED = "blocked"
    SCHEDULED = "scheduled"
    IN_REVIEW = "in_review", "In review"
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


@cache
def _activity() -> dict[str, Any]:
    """Cached, because building these subqueries takes far longer than running them."""
    turns = Turn.objects.filter(task=OuterRef("pk")).order_by("-pk")
    cards = Card.objects.filter(task=OuterRef("pk"), state=CardState.OPEN).order_by("-pk")
    queue = QueuedMessage.objects.filter(task=OuterRef("pk")).order_by().values("task")
    unmet = Dependency.objects.unmet().filter(task=OuterRef("pk"))
    return {
        "blocker_title": Subquery(unmet.order_by("pk").values("blocker__title")[:1]),
        "turn_state": Subquery(turns.values("state")[:1]),
        "turn_failure": Subquery(turns.values("failure")[:1]),
        "open_card_kind": Subquery(cards.values("kind")[:1]),
        "queued": Coalesce(Subquery(queue.annotate(count=Count("pk")).values("count")), 0),
    }


class TaskQuerySet(models.QuerySet["Task"]):
    def with_activity(self) -> Self:
        """Adds what `Task.activity` reads, in the same query."""
        return self.select_related("checkout", "facts").annotate(**_activity())

    def awaiting_login(self) -> Self:
        last_turn = Turn.objects.filter(task=OuterRef("pk")).order_by("-pk")
        failure = Subquery(last_turn.values("failure")[:1])
        failed = self.open().filter(Exact(failure, FailureKind.LOGIN.value), resume_at=None)
        return failed.filter(agent=Subquery(last_turn.values("agent")[:1]))

    def for_lists(self) -> Self:
        return self.with_activity().defer(
            "description", "session", "instructions", "checkout__copied_files"
        )

    def open(self) -> Self:
        return self.exclude(status__in=CLOSED_STATUSES)

    def closed(self) -> Self:
        return self.filter(status__in=CLOSED_STATUSES)


class KeptTasks(models.Manager["Task"]):
    def get_queryset(self) -> models.QuerySet["Task"]:
        return super().get_queryset().filter(trashed_at=None)


KeptTaskManager = KeptTasks.from_queryset(TaskQuerySet)


new_key = checkout_model.new_key  # the first migration imports it from here


class Task(Announced):
    project = models.ForeignKey(Project, on_delete=models.PROTECT, related_name="tasks")
    checkout = models.OneToOneField(
        Checkout, editable=False, on_delete=models.PROTECT, related_name="task"
    )
    title = models.CharField(max_length=TITLE_LENGTH)
    description = models.TextField(blank=True)
    is_typed = models.BooleanField(
        default=False, editable=False, help_text="Whether only the person wrote those two."
    )
    issue_url = models.URLField(
        max_length=500, blank=True, editable=False, help_text="That it is for."
    )
    first_attempt = models.ForeignKey(
        "self",
        null=True,
        editable=False,
        on_delete=models.SET_NULL,
        related_name="+",
        help_text="Shared by all attempts at one prompt, the first included.",
    )
    status = models.CharField(max_length=20, choices=Status, default=Status.NOT_STARTED)
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.NORMAL)
    auto_start = models.BooleanField(default=False, help_text="Whether it starts when unblocked.")
    start_at = models.DateTimeField(null=True, blank=True, db_index=True)
    snoozed_at = models.DateTimeField(null=True, blank=True, db_index=True)
    snoozed_until = models.DateTimeField(null=True, blank=True, db_index=True)
    seen_at = models.DateTimeField(default=timezone.now)
    suggested_by = models.ForeignKey(
        "self", null=True, editable=False, on_delete=models.SET_NULL, related_name="suggestions"
    )
    suggested_in_generation = models.PositiveIntegerField(
        null=True, editable=False, help_text="It outlives the proposer, and shows there was one."
    )
    suggested_under = models.CharField(
        max_length=20, blank=True, editable=False, help_text="The policy at the time."
    )
    budget_usd = amount_field()
    context_off = models.BooleanField(default=False)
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
    port = models.PositiveIntegerField(null=True, editable=False, unique=True)

    trashed_at = models.DateTimeField(null=True, blank=True)
    trashed_with_project = models.BooleanField(default=False)
    trash_state = models.CharField(max_length=10, choices=TrashState, default=TrashState.KEPT)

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
    blocker_title: str | None  # of the first that holds it

    class Meta:
        indexes = [
            models.Index(fields=["project", "status", "priority"]),
            models.Index(fields=["status", "auto_start"]),
        ]
        constraints = [
            one_of("status", Status, table="task"),
            one_of("trash_state", TrashState, table="task"),
            one_of("permission_mode", Mode, table="task"),
            models.CheckConstraint(name="task_priority_is_known", condition=Q(priority__lte=3)),
        ]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("task", args=[self.pk])

    def refresh_from_db(self, *arguments: Any, **options: Any) -> None:
        """Refreshes the same `Checkout` object too, because locks and watches hold on to it."""
        is_whole = not options.get("fields") and Task.checkout.is_cached(self)
        checkout = self.checkout if is_whole else None
        super().refresh_from_db(*arguments, **options)
        if checkout and checkout.pk == self.checkout_id:
            checkout.refresh_from_db()
            self.checkout = checkout

    def announce(self) -> None:
        events.publish(TaskChanged(self.pk))

    @property
    def trash_folder(self) -> Path:
        return Path(settings.HOME.trash, f"{self.pk}-{self.checkout.key}")

    @property
    def trash_note(self) -> str:
        """Why a trashed task's files are not yet moved or removed, or an empty string."""
        if self.trash_state in (TrashState.KEPT, TrashState.TRASHED):
            return ""
        moving = "Its files are still being moved to the trash."
        return self.checkout.removal_error or moving * (self.trash_state == TrashState.MOVING)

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
    def is_blocked(self) -> bool:
        return self.blocker_title is not None

    @property
    def running(self) -> bool:
        return self.turn_state in LIVE_STATES

    @property
    def has_come_to_rest(self) -> bool:
        """Whether its last turn is over, read and checked, with no retry to come."""
        if not self.turn_state or self.running or self.resume_at:
            return False
        facts = getattr(self, "facts", None)
        is_read = not facts or facts.refreshes_done == facts.refreshes_asked
        return is_read and not (facts and facts.check_result == CheckResult.RUNNING)

    @property
    def activity(self) -> Activity:
        if self.status == Status.DONE and self.merged_at:
            return Activity.MERGED
        if self.is_closed:
            return Activity(self.status)
        if self.open_card_kind:
            return Activity[CardKind(self.open_card_kind).name]
        if self.status in (Status.SUGGESTED, Status.IN_REVIEW) and not self.running:
            return Activity(self.status)
        if self.turn_state:
            return _ACTIVITY_OF_TURN[self.turn_state]
        if self.is_blocked:
            return Activity.BLOCKED
        return Activity.SCHEDULED if self.start_at else Activity.NOT_STARTED

    @cached_property
    def needs(self) -> list[attention.Item]:
        """For many tasks, `attention.load` fills this in a fixed number of queries."""
        return attention.load([self])[0].needs

    @cached_property
    def attempts(self) -> list["Task"]:
        """Every attempt at its prompt, itself included, or none if it is the only one."""
        if not self.first_attempt_id:
            return []
        together = Task.objects.filter(first_attempt=self.first_attempt_id)
        return list(together.for_lists().order_by("pk"))

    @property
    def issue_number(self) -> str:
        return self.issue_url.rpartition("/")[2]

    @property
    def is_later_attempt(self) -> bool:
        return self.first_attempt_id not in (None, self.pk)

    @property
    def row_url(self) -> str:
        first = self.first_attempt_id
        return reverse("attempts", args=[first]) if first else self.get_absolute_url()

    @property
    def state_label(self) -> str:
        if self.needs:
            return self.needs[0].label
        facts = self.activity == Activity.FINISHED and getattr(self, "facts", None)
        is_being_checked = facts and facts.check_result == CheckResult.RUNNING
        return "Being checked" if is_being_checked else self.activity.label

    @property
    def is_suggested(self) -> bool:
        return self.status == Status.SUGGESTED

    @property
    def is_snoozed(self) -> bool:
        return bool(self.snoozed_until and self.snoozed_until > timezone.now())

    @property
    def rank(self) -> int:
        """Lists show the highest first: by priority, then the newest."""
        return self.pk if self.is_closed else self.priority * RANK_STEP + self.pk


class DependencyQuerySet(models.QuerySet["Dependency"]):
    def unmet(self) -> Self:
        holding = ~Q(blocker__status__in=CLOSED_STATUSES)
        for held in hooks.STILL_BLOCKING:
            holding |= Q(blocker__in=held())
        return self.filter(holding, blocker__trashed_at=None)


class Dependency(models.Model):
    task = models.ForeignKey(Task, on_delete=models.CASCADE, related_name="dependencies")
    blocker = models.ForeignKey(Task, on_delete=models.CASCADE, related_name="dependents")

    objects = DependencyQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        verbose_name_plural = "dependencies"
        constraints = [models.UniqueConstraint(fields=["task", "blocker"], name="one_dependency")]

    def __str__(self) -> str:
        return f"Task {self.task_id} after task {self.blocker_id}"
