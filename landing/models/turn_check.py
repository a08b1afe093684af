from django.db import models
from django.utils import timezone

from checks.models import CheckRun
from orchestrator.core.models import one_of
from tasks.models import Task, Turn


class TurnCheckState(models.TextChoices):
    NONE = "none", "Not checked"
    WANTED = "wanted", "Its turn has ended, and its files are yet to be read"
    CHECKING = "checking"
    CHECKING_BASE = "checking_base", "It failed, and its base is being checked alone"
    PASSED = "passed"
    FAILED = "failed"
    BASE_FAILING = "base_failing", "It failed, and so does its base alone"


UNDER_WAY = (TurnCheckState.WANTED, TurnCheckState.CHECKING, TurnCheckState.CHECKING_BASE)


class TurnCheck(models.Model):
    """The check of a task's work, merged with its base, that follows its turns."""

    task = models.OneToOneField(
        Task, primary_key=True, on_delete=models.CASCADE, related_name="turn_check"
    )
    state = models.CharField(
        max_length=20, choices=TurnCheckState, default=TurnCheckState.NONE, db_index=True
    )
    work_tree = models.CharField(max_length=64, blank=True, help_text="The task's own files.")
    merged_tree = models.CharField(max_length=64, blank=True, help_text="Empty on a conflict.")
    base_commit = models.CharField(max_length=64, blank=True, help_text="What it is merged with.")
    run = models.ForeignKey(
        CheckRun, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    base_run = models.ForeignKey(
        CheckRun, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    turn = models.ForeignKey(
        Turn,
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="+",
        help_text="The turn whose agent may yet be sent a failure.",
    )
    tries_used = models.PositiveIntegerField(default=0, help_text="Since the person last wrote.")
    last_try = models.PositiveIntegerField(default=0, help_text="The number of that try's turn.")
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [one_of("state", TurnCheckState, table="turncheck")]

    def __str__(self) -> str:
        return f"Check of task {self.pk}"
