from typing import Self

from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from orchestrator.core.models import one_of
from reviews.models.artifact import Artifact, Kind, WrittenOnce
from tasks.guards import Operation
from tasks.models import Task


class State(models.TextChoices):
    PENDING = "pending", "Waiting for you"
    ACCEPTED = "accepted"
    CHANGES_REQUESTED = "changes_requested", "Changes requested"
    WITHDRAWN = "withdrawn"
    WAIVED = "waived"


_STILL_ACCEPTED = Q(
    state="accepted", is_outdated=False, current__epoch=F("task__checkout__content_epoch")
)


class RequestQuerySet(models.QuerySet["Request"]):
    def with_related(self) -> Self:
        related = self.select_related(
            "task__project", "task__checkout", "current__artifact__project"
        )
        return related.defer("current__artifact__content")

    def required_unwaived(self) -> Self:
        return self.filter(required=True).exclude(state=State.WAIVED)

    def still_accepted(self) -> Self:
        """Accepted and not outdated, going by the rows, which `applicability.reconcile` updates."""
        return self.filter(_STILL_ACCEPTED)

    def unsatisfied(self) -> Self:
        return self.required_unwaived().exclude(_STILL_ACCEPTED)

    def blocking(self, operation: Operation) -> Self:
        """The reviews that block the operation. Even accepted required ones block a move."""
        return self.required_unwaived() if operation is Operation.MOVE else self.unsatisfied()


class Request(models.Model):
    """A review of one of a task's outputs. Each decision or revision increments `version`."""

    task = models.ForeignKey(Task, on_delete=models.PROTECT, related_name="reviews")
    output_key = models.CharField(max_length=100)
    kind = models.CharField(max_length=10, choices=Kind)
    required = models.BooleanField()
    state = models.CharField(max_length=20, choices=State, default=State.PENDING, db_index=True)
    version = models.PositiveIntegerField(default=0)
    current = models.OneToOneField(
        "Submission", null=True, on_delete=models.SET_NULL, related_name="+"
    )
    is_outdated = models.BooleanField(
        default=False, help_text="Whether the checkout differed from it at the last look."
    )

    objects = RequestQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        constraints = [
            one_of("kind", Kind, table="request"),
            one_of("state", State, table="request"),
            models.UniqueConstraint(fields=["task", "output_key"], name="one_request_per_output"),
        ]

    def __str__(self) -> str:
        return self.output_key

    @property
    def submission(self) -> "Submission":
        """The current submission. `current` is null only while the review is being created."""
        assert self.current
        return self.current

    @property
    def comment_scope(self) -> str:
        return f"review-{self.pk}"

    @property
    def position(self) -> dict[str, object]:
        """The current ids, version and state, which a client with stale ones needs to retry."""
        return {
            "requestId": self.pk,
            "submissionId": self.current_id,
            "version": self.version,
            "state": self.state,
        }


class Submission(WrittenOnce):
    request = models.ForeignKey(Request, on_delete=models.PROTECT, related_name="submissions")
    revision = models.PositiveIntegerField()
    artifact = models.OneToOneField(Artifact, on_delete=models.PROTECT)
    submitted_by = models.CharField(max_length=200)
    summary = models.TextField(blank=True)
    requested_decision = models.TextField(blank=True)
    evidence = models.JSONField(default=list, blank=True)
    validation = models.JSONField(default=list, blank=True, help_text="Claims that nobody checked.")
    epoch = models.PositiveIntegerField()
    generation = models.PositiveIntegerField()
    session_id = models.TextField(blank=True)
    idempotency_key = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, help_text="Of what was sent with that key.")
    version = models.PositiveIntegerField(help_text="The request's, as its receipt gave it.")

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["request", "revision"], name="one_of_each_revision")
        ]

    def __str__(self) -> str:
        return f"Revision {self.revision} of review {self.request_id}"

    def get_absolute_url(self) -> str:
        return self.url_in(self.request.task_id)

    def url_in(self, task_id: int) -> str:
        page = reverse("task-review", args=[task_id])
        return f"{page}?reviewRequestId={self.request_id}&submissionId={self.pk}"


class ReceiptKind(models.TextChoices):
    LANDED = "landed"
    RETIRED = "retired"


class Receipt(WrittenOnce):
    """Proof that an accepted submission landed, or was still current when its checkout went."""

    submission = models.ForeignKey(Submission, on_delete=models.PROTECT, related_name="receipts")
    kind = models.CharField(max_length=10, choices=ReceiptKind)
    evidence = models.JSONField()

    class Meta:
        constraints = [
            one_of("kind", ReceiptKind, table="receipt"),
            models.UniqueConstraint(fields=["submission", "kind"], name="one_receipt_of_each_kind"),
        ]

    def __str__(self) -> str:
        return f"{self.submission} {self.kind}"
