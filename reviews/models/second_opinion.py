from typing import Self

from django.db import models

from orchestrator.core.jobs.base import LIVE_JOB_STATES, JobState
from orchestrator.core.models import one_of


class SecondOpinionQuerySet(models.QuerySet["SecondOpinion"]):
    def live(self) -> Self:
        return self.filter(state__in=LIVE_JOB_STATES)


class SecondOpinion(models.Model):
    """Another agent's reading of one pinned diff. What it finds becomes line comments."""

    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="second_opinions")
    scope = models.CharField(max_length=40, blank=True, help_text="That of its comments.")
    agent = models.CharField(max_length=40)
    agent_label = models.CharField(max_length=100)
    base = models.CharField(max_length=64)
    tree = models.CharField(max_length=64)
    state = models.CharField(
        max_length=10, choices=JobState, default=JobState.WAITING, db_index=True
    )
    outcome = models.TextField(blank=True)

    objects = SecondOpinionQuerySet.as_manager()

    class Meta:
        db_table = "tasks_secondopinion"
        ordering = ["pk"]
        constraints = [one_of("state", JobState, table="secondopinion")]

    def __str__(self) -> str:
        return f"Second opinion {self.pk}"
