from django.db import models
from django.utils import timezone

from orchestrator.core.events import Change
from orchestrator.core.jobs.base import LIVE_JOB_STATES, JobState
from orchestrator.core.models import one_of
from projects.models import Project


class WriteupChanged(Change):
    """The event's subject is the project's id."""


class WriteupKind(models.TextChoices):
    RECAP = "recap"
    CONTEXT = "context", "Context draft"


class Writeup(models.Model):
    """The latest text of one kind that the utility agent was asked to write about a project."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="writeups")
    kind = models.CharField(max_length=10, choices=WriteupKind)
    state = models.CharField(max_length=10, choices=JobState, default=JobState.WAITING)
    text = models.TextField(blank=True, help_text="Kept until another has been written.")
    error = models.TextField(blank=True)
    requested_at = models.DateTimeField(default=timezone.now)
    written_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        db_table = "tasks_writeup"
        constraints = [
            one_of("kind", WriteupKind, table="writeup"),
            one_of("state", JobState, table="writeup"),
            models.UniqueConstraint(fields=["project", "kind"], name="one_writeup_of_each_kind"),
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} of {self.project}"

    @property
    def is_live(self) -> bool:
        return self.state in LIVE_JOB_STATES
