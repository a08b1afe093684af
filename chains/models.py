from functools import cache
from typing import Any, Self

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.urls import reverse
from django.utils import timezone

from checks.models import CheckRun
from orchestrator.core import db, events
from orchestrator.core.models import Announced, one_of
from orchestrator.core.text import first_line
from projects.models import Project
from tasks import start_holds
from tasks.events import TaskChanged
from tasks.models import TITLE_LENGTH, AgentEdit, EditState, Status, Task, Turn


class Chain(Announced):
    """Tasks that run one after another, each on the branch of the one before."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="chains")
    title = models.CharField(max_length=TITLE_LENGTH)
    is_held = models.BooleanField(default=False, help_text="No step starts until it is let go.")
    needs_restack = models.BooleanField(default=False)
    moves = models.JSONField(default=list, blank=True, help_text="A restack that is under way.")
    trouble = models.TextField(blank=True, help_text="Why the last restack moved nothing.")
    trouble_at = models.DateTimeField(null=True, blank=True)
    was_rebasing = models.BooleanField(default=False, help_text="Whether that was onto the base.")
    error = models.TextField(
        blank=True, help_text="Why the worker could not go on. It waits until the person continues."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("chain", args=[self.pk])

    def announce(self) -> None:
        for pk in self.steps.values_list("pk", flat=True):
            events.publish(TaskChanged(pk))

    def stack(self) -> list["Step"]:
        """The steps that have yet to land, in order."""
        return list(self.steps.unlanded().with_tasks())


class StepState(models.TextChoices):
    PLANNED = "planned"
    WORKING = "working"
    FINISHING = "finishing"
    CHECKING = "checking"
    FINISHED = "finished"
    LANDED = "landed"


class Pause(models.TextChoices):
    NOT_COMPLETED = "not_completed", "The agent ended its turn without calling the step complete."
    STOPPED = "stopped", "The turn was stopped."
    FAILED = "failed", "The turn failed."
    INTERRUPTED = "interrupted", "A restart interrupted the turn."
    QUESTION = "question", "The agent has a question or a plan that is not answered."
    QUEUED = "queued", "A message was waiting for the agent."
    CLEARED = "cleared", "Its context was cleared."
    NEWER_TURN = "newer_turn", "Another turn began."
    REVIEW = "review", "A required review is not satisfied."
    REOPENED = "reopened", "It was moved back to In progress."
    CHECK = "check", "Its work did not pass the check."
    NOT_COMMITTED = "not_committed", "Its work could not be committed."


@cache
def _annotations() -> dict[str, Any]:
    """Cached, because building these expressions takes far longer than running the query."""
    running = Exists(Turn.objects.live().filter(task=OuterRef("task")))
    # If an agent skipped an earlier step by changing its status, later steps stay blocked until the
    # person keeps that edit.
    cancels, ends = (
        Q(AgentEdit.of_field("status", to=status), task__status=status)
        for status in (Status.CANCELLED, Status.DONE)
    )
    skipping = Q(
        cancels | (ends & Q(task__step__state=StepState.PLANNED)),
        task__step__chain=OuterRef("chain"),
        task__step__position__lt=OuterRef("position"),
    )
    unkept = AgentEdit.objects.filter(skipping, state=EditState.NEW, task__trashed_at=None)
    planned = Task.objects.filter(step__state=StepState.PLANNED)
    held = start_holds.with_start_hold(planned).exclude(start_hold="").values("pk")
    blocked = Step.objects.filter(Q(task__in=held) | Exists(unkept), state=StepState.PLANNED)
    return {"is_running": running, "is_blocked": Q(pk__in=db.ids_of(blocked))}


class StepQuerySet(models.QuerySet["Step"]):
    def live(self) -> Self:
        """Not deleted, cancelled, or marked done without ever having started."""
        skipped = Q(task__status=Status.CANCELLED) | Q(task__status=Status.DONE, state="planned")
        return self.filter(task__trashed_at=None).exclude(skipped)

    def unlanded(self) -> Self:
        return self.live().exclude(state=StepState.LANDED)

    def with_tasks(self) -> Self:
        return self.select_related("chain", "task__project", "task__checkout").annotate(
            **_annotations()
        )


class Step(Announced):
    task = models.OneToOneField(
        Task, primary_key=True, on_delete=models.CASCADE, related_name="step"
    )
    chain = models.ForeignKey(Chain, on_delete=models.CASCADE, related_name="steps")
    position = models.PositiveIntegerField()
    state = models.CharField(max_length=10, choices=StepState, default=StepState.PLANNED)
    summary = models.TextField(blank=True)
    commit_message = models.TextField(blank=True, help_text="What its agent gave with the summary.")
    completed_in = models.ForeignKey(
        Turn,
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="+",
        help_text="The turn that called it complete, or that the person took as enough.",
    )
    by_hand = models.BooleanField(default=False)
    pause = models.CharField(max_length=20, choices=Pause, blank=True)
    pause_detail = models.TextField(blank=True)
    check_run = models.ForeignKey(
        CheckRun, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    base_run = models.ForeignKey(
        CheckRun,
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="+",
        help_text="The check of what it builds on, once its own has failed.",
    )
    check_failures = models.PositiveIntegerField(default=0, help_text="Since it last passed.")
    additions = models.PositiveIntegerField(default=0)
    deletions = models.PositiveIntegerField(default=0)
    changed_at = models.DateTimeField(default=timezone.now)

    objects = StepQuerySet.as_manager()

    # Set by `with_tasks`.
    is_running: bool
    is_blocked: bool  # always False once the step has started

    class Meta:
        ordering = ["chain", "position"]
        indexes = [models.Index(fields=["state"])]
        constraints = [
            one_of("state", StepState, table="step"),
            one_of("pause", ["", *Pause], table="step"),
        ]

    def __str__(self) -> str:
        return f"step {self.position}"

    def update(self, **values: object) -> None:
        super().update(changed_at=timezone.now(), **values)

    def announce(self) -> None:
        self.chain.announce()

    def default_message(self, summary: str | None = None) -> str:
        """The commit message for the step's work when its agent gives none."""
        fix = self.fix_ups.filter(is_open=True).last()
        subject = f"Fix-up: {first_line(fix.feedback, 64)}" if fix else self.task.title
        return f"{subject}\n\n{(fix or self).summary if summary is None else summary}"

    @property
    def has_started(self) -> bool:
        return self.state != StepState.PLANNED

    @property
    def is_in_review_or_done(self) -> bool:
        """Whether the step's task is In review or Done, with no live turn."""
        return self.task.status in (Status.IN_REVIEW, Status.DONE) and not self.is_running

    @property
    def is_finished(self) -> bool:
        return self.state == StepState.FINISHED and self.is_in_review_or_done

    @property
    def is_paused(self) -> bool:
        return self.state == StepState.WORKING and bool(self.pause) and not self.is_running


class FixUp(models.Model):
    """Feedback on one step, which that step or the last one is to act on."""

    about = models.ForeignKey(Step, on_delete=models.CASCADE, related_name="+")
    made_in = models.ForeignKey(Step, on_delete=models.CASCADE, related_name="fix_ups")
    feedback = models.TextField()
    start = models.CharField(max_length=64, help_text="Where that step's branch stood.")
    summary = models.TextField(blank=True)
    is_open = models.BooleanField(default=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Fix-up {self.pk}"

    @property
    def is_discarded(self) -> bool:
        task = self.made_in.task
        return bool(task.trashed_at) or task.status == Status.CANCELLED
