from dataclasses import dataclass
from typing import Self

from django.db import models
from django.db.models import F
from django.utils import timezone

from chains.models import Chain
from orchestrator.core.events import Change
from orchestrator.core.models import one_of
from tasks.models import Status, Task
from tasks.models.task import CLOSED_STATUSES
from verification.models import CheckRun


@dataclass(frozen=True)
class QueueChanged(Change):
    """Its subject is the project."""


class EntryState(models.TextChoices):
    QUEUED = "queued"
    LANDED = "landed"
    FAILED = "failed"
    REMOVED = "removed"


class EntryQuerySet(models.QuerySet["Entry"]):
    def queued(self) -> Self:
        return self.filter(state=EntryState.QUEUED).select_related("task__project", "run", "chain")

    def troubled(self) -> Self:
        """Failed, and the task has neither ended nor been worked on since."""
        failed = self.filter(state=EntryState.FAILED, epoch=F("task__content_epoch"))
        standing = failed.filter(task__trashed_at=None).exclude(task__status__in=CLOSED_STATUSES)
        return standing.select_related("task__project", "run", "chain")


class Entry(models.Model):
    """A task's work, or a chain's through that task, on its way to a base branch."""

    task = models.ForeignKey(Task, on_delete=models.CASCADE, related_name="+")
    chain = models.ForeignKey(
        Chain, null=True, blank=True, on_delete=models.CASCADE, related_name="+"
    )
    base_branch = models.CharField(max_length=255)
    position = models.PositiveIntegerField()
    tree = models.CharField(max_length=64, help_text="The one that was shown.")
    head = models.CharField(max_length=64, help_text="The task's commit of that tree.")
    commit_count = models.PositiveIntegerField(
        null=True, blank=True, help_text="How many of that one's commits the base lacked then."
    )
    message = models.TextField(blank=True)
    confirmed_by = models.CharField(
        max_length=200, blank=True, help_text="Who let its acceptances be carried with no check."
    )
    state = models.CharField(
        max_length=10, choices=EntryState, default=EntryState.QUEUED, db_index=True
    )
    run = models.ForeignKey(
        CheckRun, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    error_code = models.CharField(max_length=40, blank=True)
    error = models.TextField(blank=True, help_text="Why it failed, or why it waits.")
    epoch = models.PositiveIntegerField(default=0, help_text="Its task's, when it failed.")
    changed_at = models.DateTimeField(default=timezone.now)

    objects = EntryQuerySet.as_manager()

    class Meta:
        ordering = ["position", "pk"]
        verbose_name_plural = "entries"
        constraints = [
            one_of("state", EntryState, table="entry"),
            models.UniqueConstraint(
                fields=["task"], condition=models.Q(state="queued"), name="one_entry_per_task"
            ),
        ]

    def __str__(self) -> str:
        return str(self.chain or self.task)

    @property
    def is_being_checked(self) -> bool:
        return bool(self.run and self.run.is_live)

    @property
    def is_abandoned(self) -> bool:
        return bool(self.task.trashed_at) or self.task.status == Status.CANCELLED

    @property
    def is_for_its_agent(self) -> bool:
        """Whether the failure lies in the work itself."""
        return self.error_code in ("check_failed", "merge_conflict", "conflict_markers")
