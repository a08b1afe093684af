from django.db import models

from agents.spending import Spending
from orchestrator.core.models import one_of
from projects.models import Project


class TallyKind(models.TextChoices):
    TURN = "turn"
    LANDING = "landing"
    SUGGESTED = "suggested"
    ACCEPTED = "accepted"


class Tally(Spending):
    """One event that Insights counts. It outlives its task, so deleting a task changes no chart."""

    kind = models.CharField(max_length=10, choices=TallyKind)
    day = models.DateField(db_index=True, help_text="On the person's clock.")
    project = models.ForeignKey(Project, null=True, blank=True, on_delete=models.SET_NULL)
    task_number = models.PositiveBigIntegerField(db_index=True)
    agent = models.CharField(max_length=40)
    additions = models.PositiveIntegerField(default=0)
    deletions = models.PositiveIntegerField(default=0)
    policy = models.CharField(max_length=20, blank=True)

    class Meta:
        verbose_name_plural = "tallies"
        constraints = [one_of("kind", TallyKind, table="tally")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} on {self.day}"
