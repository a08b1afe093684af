from django.db import models
from django.utils import timezone

from orchestrator.core.models import Announced, one_of


class PullRequestState(models.TextChoices):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"


class PullRequest(Announced):
    """One that Orchestrator opened, or that held the very commit it had just pushed."""

    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="pull_requests")
    url = models.URLField(max_length=500)
    state = models.CharField(max_length=10, choices=PullRequestState, default=PullRequestState.OPEN)
    base_branch = models.CharField(max_length=255)
    head = models.CharField(max_length=64, help_text="The commit that was last pushed from here.")
    seen_head = models.CharField(max_length=64, blank=True, help_text="What ended its auto-merge.")
    tree = models.CharField(max_length=64)
    additions = models.PositiveIntegerField(default=0)
    deletions = models.PositiveIntegerField(default=0)
    checks = models.JSONField(default=list, blank=True)
    failing_since = models.DateTimeField(null=True, blank=True)
    auto_merge = models.BooleanField(default=False)
    note = models.TextField(blank=True, help_text="What the last look at it found amiss.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "tasks_pullrequest"
        ordering = ["pk"]
        constraints = [one_of("state", PullRequestState, table="pullrequest")]

    def __str__(self) -> str:
        return f"#{self.number}"

    def announce(self) -> None:
        self.task.checkout.announce()

    @property
    def number(self) -> int:
        return int(self.url.rpartition("/")[2])

    @property
    def failed_checks(self) -> list[dict[str, str]]:
        return [check for check in self.checks if check["state"] == "failed"]
