from django.db import models
from django.utils import timezone

from landing.models.pull_request import PullRequest
from orchestrator.core.models import one_of


class LandingState(models.TextChoices):
    PENDING = "pending"
    LANDED = "landed"
    FAILED = "failed"
    CLEANING = "cleaning", "Failed, and its files are still to be taken back"


class Landing(models.Model):
    """A move of a base branch that brings it a task's work.

    One that we make is stored as pending first, so that git can say after a crash whether it
    happened. One that a forge or the person has made is stored once it is seen.
    """

    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="landings")
    state = models.CharField(max_length=10, choices=LandingState, default=LandingState.PENDING)
    base_branch = models.CharField(max_length=255)
    tree = models.CharField(max_length=64, blank=True, help_text="The tree that the diff showed.")
    head = models.CharField(max_length=64, blank=True, help_text="The task's commit of that tree.")
    base_before = models.CharField(max_length=64, blank=True)
    commit = models.CharField(max_length=64, blank=True, help_text="Stored before the base moves.")
    persons_checkout = models.TextField(
        blank=True, help_text="Where the base's files were about to be written."
    )
    own_paths = models.JSONField(
        default=list,
        blank=True,
        help_text="The person's own edits there, on paths that it changes.",
    )
    pull_request = models.ForeignKey(
        PullRequest, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    has_other_commits = models.BooleanField(
        default=False, help_text="Whether someone else had pushed on top of its head."
    )
    additions = models.PositiveIntegerField(default=0)
    deletions = models.PositiveIntegerField(default=0)
    error = models.TextField(blank=True)
    cleanup_error = models.TextField(
        blank=True, help_text="Why its files are still in the checkout."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "tasks_landing"
        ordering = ["pk"]
        constraints = [
            one_of("state", LandingState, table="landing"),
            models.UniqueConstraint(
                fields=["task"],
                condition=models.Q(state="pending"),
                name="one_pending_landing_per_task",
            ),
        ]

    def __str__(self) -> str:
        return f"Landing {self.pk} on {self.base_branch}"

    @property
    def cleanup_note(self) -> str:
        return (
            f"A merge was cut short, and left some of its files in {self.persons_checkout}. "
            "Do not commit them: Orchestrator tries each minute to take them back. "
            f"{self.cleanup_error}"
        )
