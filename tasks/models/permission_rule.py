from django.db import models

from agents.rules import Rule
from projects.models import Project


class PermissionRule(models.Model):
    """A kind of request that the person has allowed for good. See `agents.rules`."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="permission_rules")
    task = models.ForeignKey(
        "tasks.Task",
        null=True,
        blank=True,
        on_delete=models.CASCADE,
        related_name="+",
        help_text="Empty if it is for all of the project's tasks.",
    )
    kind = models.CharField(max_length=10)
    pattern = models.TextField(blank=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return Rule(self.kind, self.pattern).label
