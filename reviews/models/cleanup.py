from django.db import models
from django.utils import timezone

from orchestrator.core.models import one_of


class CleanupKind(models.TextChoices):
    RECLAIM = "reclaim"
    DELETE = "delete"
    PURGE = "purge"


class Cleanup(models.Model):
    """Records the reclaim, deletion or purge of a task that has reviews. Outlives the task."""

    task_number = models.PositiveBigIntegerField(db_index=True)
    kind = models.CharField(max_length=10, choices=CleanupKind)
    folder = models.TextField(blank=True, help_text="The repository that has the pins.")
    actor = models.CharField(max_length=200, blank=True)
    waived = models.JSONField(default=dict, help_text="The state that each waived request had.")
    retiring = models.JSONField(default=list, help_text="Accepted submissions that were current.")
    refs = models.JSONField(default=list, help_text="The pins to remove.")
    created_at = models.DateTimeField(default=timezone.now)
    succeeded_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        ordering = ["pk"]
        constraints = [one_of("kind", CleanupKind, table="cleanup")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} of task {self.task_number}"
