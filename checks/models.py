from pathlib import Path

from django.conf import settings
from django.db import models
from django.utils import timezone

from orchestrator.core.events import Change
from orchestrator.core.models import SandboxedRun, one_of
from projects.models import Project
from tasks.models import Task


class ChecksChanged(Change):
    """A project's checks have changed. `subject_id` is the project's id."""


class RunState(models.TextChoices):
    WAITING = "waiting", "Waiting to run"
    RUNNING = "running"
    PASSED = "passed"
    FAILED = "failed"
    STOPPED = "stopped"
    BROKEN = "broken", "Could not run"


LIVE_STATES = (RunState.WAITING, RunState.RUNNING)


class CheckRun(SandboxedRun):
    """One run of a project's check command. Its result is about that tree and that command only."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="check_runs")
    task = models.ForeignKey(
        Task, null=True, on_delete=models.SET_NULL, related_name="+", help_text="The first to ask."
    )
    commit = models.CharField(max_length=64)
    tree = models.CharField(max_length=64, db_index=True)
    command = models.TextField()
    state = models.CharField(
        max_length=10, choices=RunState, default=RunState.WAITING, db_index=True
    )
    is_stopping = models.BooleanField(default=False)
    ending = models.TextField(blank=True, help_text="Why it did not pass, in a sentence.")
    log = models.TextField(blank=True, help_text="The end of its output.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [one_of("state", RunState, table="checkrun")]

    def __str__(self) -> str:
        return f"Check {self.pk}"

    @property
    def is_live(self) -> bool:
        return self.state in LIVE_STATES

    @property
    def has_passed(self) -> bool:
        return self.state == RunState.PASSED

    @property
    def blames_the_code(self) -> bool:
        return self.state == RunState.FAILED and not self.denial

    @property
    def folder(self) -> Path:
        return Path(settings.HOME.checks, str(self.pk))
