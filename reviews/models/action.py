from django.db import models
from django.utils import timezone

from orchestrator.core import events
from orchestrator.core.models import Announced, one_of
from reviews.models.request import Request, Submission
from tasks.events import TaskChanged
from tasks.models import Message


class Verb(models.TextChoices):
    ACCEPT = "accept"
    REQUEST_CHANGES = "request_changes", "Request changes"
    WITHDRAW = "withdraw"
    WAIVE = "waive"
    MERGE = "merge"
    RETRY_FEEDBACK = "retry_feedback", "Retry feedback"
    RESTORE = "restore"  # internal: undoes a deletion's waiver when the task is restored


class ActionState(models.TextChoices):
    PENDING = "pending"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    INDETERMINATE = "indeterminate"


class Delivery(models.TextChoices):
    QUEUED = "queued"
    DISPATCHING = "dispatching"
    DELIVERED = "delivered"
    FAILED = "failed"
    INDETERMINATE = "indeterminate"


class Action(Announced):
    """A decision, and what came of it. It is stored as pending before any outside effect."""

    request = models.ForeignKey(Request, on_delete=models.PROTECT, related_name="actions")
    submission = models.ForeignKey(Submission, on_delete=models.PROTECT, related_name="actions")
    verb = models.CharField(max_length=20, choices=Verb)
    actor = models.CharField(max_length=200)
    reason = models.TextField(blank=True)
    state = models.CharField(max_length=20, choices=ActionState, db_index=True)
    error_code = models.CharField(max_length=40, blank=True)
    error = models.TextField(blank=True)
    operation = models.JSONField(default=dict, blank=True)
    feedback = models.TextField(blank=True, help_text="What the agent is to be sent.")
    delivery = models.CharField(max_length=20, choices=Delivery, blank=True)
    message = models.OneToOneField(Message, null=True, blank=True, on_delete=models.SET_NULL)
    retries = models.OneToOneField(
        "self", null=True, blank=True, on_delete=models.SET_NULL, related_name="retry"
    )
    idempotency_key = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, blank=True)
    reply_status = models.PositiveSmallIntegerField(null=True, blank=True)
    reply = models.JSONField(null=True, blank=True, help_text="What a replay of its key gets.")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [
            one_of("verb", Verb, table="action"),
            one_of("state", ActionState, table="action"),
            one_of("delivery", ["", *Delivery], table="action"),
            models.UniqueConstraint(
                fields=["request", "idempotency_key"], name="one_action_per_key"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.get_verb_display()} {self.pk}"

    def announce(self) -> None:
        events.publish(TaskChanged(self.request.task_id))
