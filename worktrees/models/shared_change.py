from django.db import models
from django.utils import timezone

from orchestrator.core.models import one_of


class SharedChangeState(models.TextChoices):
    NEW = "new"
    KEPT = "kept"
    PUT_BACK = "put_back", "Put back"


class SharedChange(models.Model):
    """The person's stash, git settings or hooks changed while something ran in a worktree.

    What was there before may hold secrets, so it is kept in the data folder, and in no backup.
    """

    checkout = models.ForeignKey(
        "worktrees.Checkout", on_delete=models.CASCADE, related_name="shared_changes"
    )
    state = models.CharField(
        max_length=10, choices=SharedChangeState, default=SharedChangeState.NEW
    )
    summary = models.TextField()
    marks = models.JSONField(default=list, help_text="A digest of each change, to report it once.")
    created_at = models.DateTimeField(default=timezone.now)
    changed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["state"])]
        constraints = [one_of("state", SharedChangeState, table="sharedchange")]

    def __str__(self) -> str:
        return self.summary
