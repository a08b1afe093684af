from django.db import models
from django.utils import timezone


class Checkpoint(models.Model):
    """A checkout's files at one moment. A ref protects its commit from `git gc`."""

    checkout = models.ForeignKey(
        "worktrees.Checkout", on_delete=models.CASCADE, related_name="checkpoints"
    )
    reason = models.CharField(max_length=100)
    commit = models.CharField(
        max_length=64, help_text="Its first parent is where the branch stood."
    )
    tree = models.CharField(max_length=64)
    head = models.CharField(max_length=64)
    stack_base = models.CharField(
        max_length=64, blank=True, help_text="Its checkout's, at the time."
    )
    left_out = models.JSONField(
        default=list, blank=True, help_text="Untracked files over the size limit."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "tasks_checkpoint"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.reason
