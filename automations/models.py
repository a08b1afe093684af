from django.db import models
from django.utils import timezone

from agents.models import MODE_CHOICES
from agents.spending import amount_field
from orchestrator.core.models import one_of
from projects.models import Project
from tasks.models import TITLE_LENGTH, Task


class Prompt(models.Model):
    """What a task is made from. An empty choice is the project's default."""

    title = models.CharField(max_length=TITLE_LENGTH)
    description = models.TextField(blank=True)
    agent = models.CharField(max_length=40, blank=True)
    model = models.CharField(max_length=200, blank=True)
    reasoning = models.CharField(max_length=200, blank=True)
    permission_mode = models.CharField(max_length=10, choices=MODE_CHOICES, blank=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return self.title


class SavedPrompt(Prompt):
    project = models.ForeignKey(
        Project,
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="+",
        help_text="Empty if it is for all.",
    )

    class Meta:
        ordering = ["title", "pk"]


class Schedule(Prompt):
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="schedules")
    cron = models.CharField(max_length=200)
    time_zone = models.CharField(max_length=64)
    budget_usd = amount_field("For each run.")
    next_at = models.DateTimeField(null=True, blank=True, help_text="Empty while it is paused.")
    failures = models.PositiveSmallIntegerField(default=0, help_text="Of its last runs, in a row.")
    last_task = models.ForeignKey(
        Task, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    gave_up_at = models.DateTimeField(null=True, blank=True, help_text="When failures paused it.")

    class Meta:
        ordering = ["pk"]


class Outcome(models.TextChoices):
    UNDER_WAY = "under_way", "Under way"
    LEFT_OPEN = "left_open", "Left for you"
    UNCHANGED = "unchanged", "Changed nothing"
    FAILED = "failed"
    SKIPPED = "skipped", "Skipped: the last was still open"


class ScheduleRun(models.Model):
    schedule = models.ForeignKey(Schedule, on_delete=models.CASCADE, related_name="runs")
    task = models.ForeignKey(
        Task, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    due_at = models.DateTimeField()
    missed = models.PositiveIntegerField(default=0, help_text="Earlier times that it stands for.")
    outcome = models.CharField(max_length=20, choices=Outcome, default=Outcome.UNDER_WAY)
    reply = models.TextField(blank=True)

    class Meta:
        ordering = ["-pk"]
        indexes = [models.Index(fields=["outcome"])]
        constraints = [one_of("outcome", Outcome, table="schedulerun")]

    def __str__(self) -> str:
        return f"Run {self.pk}"


class NightShift(models.Model):
    """There is at most one. It stays, as the morning's summary, until the person dismisses it."""

    tasks = models.ManyToManyField(Task, related_name="+")
    at_once = models.PositiveSmallIntegerField()
    ends_at = models.DateTimeField(help_text="After this, nothing more is started.")
    budget_usd = amount_field()
    other_agent = models.CharField(max_length=40, blank=True, help_text="For a usage limit.")
    began_at = models.DateTimeField(default=timezone.now)
    ended_at = models.DateTimeField(null=True, blank=True)

    def __str__(self) -> str:
        return f"Night shift {self.pk}"
