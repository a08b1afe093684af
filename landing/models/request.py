from dataclasses import dataclass
from typing import Self

from django.db import models
from django.db.models import F
from django.utils import timezone

from chains.models import Chain
from checks.models import CheckRun
from orchestrator.core import db, events
from orchestrator.core.events import Change
from orchestrator.core.models import Announced, one_of
from reviews.models import Submission
from tasks.models import Task
from tasks.models.task import CLOSED_STATUSES


class QueueChanged(Change):
    """Its subject is the project."""


@dataclass(frozen=True)
class Shown:
    """The diff that the person agreed to land. Nothing else may land in its place."""

    tree: str  # the files
    base: str  # the commit or tree that the diff starts from
    head: str  # where the task's branch stood


class Route(models.TextChoices):
    QUEUE = "queue", "Through the queue"
    MERGE = "merge", "Merge now"
    OPEN_PULL_REQUEST = "open_pull_request", "Open or update a pull request"
    MERGE_PULL_REQUEST = "merge_pull_request", "Merge a pull request"


class RequestState(models.TextChoices):
    QUEUED = "queued"  # the worker will advance it
    RUNNING = "running"  # the process that made it is advancing it, under the checkout's lock
    AT_FORGE = "at_forge", "At the forge"
    LANDED = "landed"
    FAILED = "failed"
    REMOVED = "removed"


# For each state, those from which a request can reach it.
_REACHED_FROM = {
    RequestState.AT_FORGE: (RequestState.RUNNING,),
    RequestState.LANDED: (RequestState.QUEUED, RequestState.RUNNING, RequestState.AT_FORGE),
    RequestState.FAILED: (RequestState.QUEUED, RequestState.RUNNING),
    RequestState.REMOVED: (RequestState.QUEUED, RequestState.AT_FORGE, RequestState.FAILED),
}


class LandingRequestQuerySet(models.QuerySet["LandingRequest"]):
    def of_the_queue(self) -> Self:
        related = ("task__project", "task__checkout", "check_run", "chain")
        return self.filter(route=Route.QUEUE).select_related(*related)

    def queued(self) -> Self:
        return self.of_the_queue().filter(state=RequestState.QUEUED)

    def needing_the_person(self) -> Self:
        """Failed in the queue, and the task has neither ended nor been worked on since."""
        unchanged = F("task__checkout__content_epoch")
        failed = self.of_the_queue().filter(state=RequestState.FAILED, epoch=unchanged)
        return failed.filter(task__trashed_at=None).exclude(task__status__in=CLOSED_STATUSES)


class LandingRequest(Announced):
    """The person's request to land a task, with the steps of its chain below it, by one route."""

    task = models.ForeignKey(Task, on_delete=models.CASCADE, related_name="+")
    chain = models.ForeignKey(
        Chain, null=True, blank=True, on_delete=models.CASCADE, related_name="+"
    )
    route = models.CharField(max_length=20, choices=Route, default=Route.QUEUE)
    state = models.CharField(
        max_length=10, choices=RequestState, default=RequestState.QUEUED, db_index=True
    )
    base_branch = models.CharField(max_length=255)
    position = models.PositiveIntegerField(default=0, help_text="In the queue.")

    tree = models.CharField(max_length=64, help_text="The one that was shown.")
    base = models.CharField(max_length=64, blank=True, help_text="Where the shown diff starts.")
    head = models.CharField(max_length=64, help_text="The task's commit of that tree.")
    commit_count = models.PositiveIntegerField(
        default=0, help_text="How many of that commit's history the base lacked then."
    )
    steps = models.JSONField(
        default=list, blank=True, help_text="Each step's task, commit, tree, epoch and line counts."
    )

    message = models.TextField(blank=True)
    title = models.TextField(blank=True, help_text="For a new pull request, as are the next two.")
    body = models.TextField(null=True, blank=True, help_text="Null to have one drafted.")  # noqa: DJ001
    draft = models.BooleanField(default=False)
    confirmed_by = models.CharField(
        max_length=200, blank=True, help_text="Who let its acceptances be carried with no check."
    )
    submission = models.ForeignKey(
        Submission,
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="+",
        help_text="The accepted revision whose Merge button made it.",
    )
    auto_merge = models.BooleanField(
        default=False, help_text="Whether the forge may wait for its own checks and reviews."
    )

    check_run = models.ForeignKey(
        CheckRun, null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    error_code = models.CharField(max_length=40, blank=True)
    error = models.TextField(blank=True, help_text="Why it failed, or why it waits.")
    epoch = models.PositiveIntegerField(default=0, help_text="Its checkout's, when it failed.")
    changed_at = models.DateTimeField(default=timezone.now)

    objects = LandingRequestQuerySet.as_manager()

    class Meta:
        ordering = ["position", "pk"]
        constraints = [
            one_of("state", RequestState, table="landingrequest"),
            one_of("route", Route, table="landingrequest"),
            models.UniqueConstraint(
                fields=["task"], condition=models.Q(state="queued"), name="one_entry_per_task"
            ),
        ]

    def __str__(self) -> str:
        return str(self.chain or self.task)

    def move_to(self, state: RequestState, **values: object) -> bool:
        """The one way to another state. Returns False if it has already gone elsewhere."""
        with db.write(durable=True):
            row = LandingRequest.objects.filter(pk=self.pk, state__in=_REACHED_FROM[state])
            if can_move := row.exists():
                self.update(state=state, **values)
        return can_move

    def update(self, **values: object) -> None:
        super().update(changed_at=timezone.now(), **values)

    def announce(self) -> None:
        if self.route == Route.QUEUE:
            events.publish(QueueChanged(self.task.project_id))
        self.task.checkout.announce()

    @property
    def shown(self) -> Shown:
        return Shown(self.tree, self.base, self.head)

    @property
    def is_being_checked(self) -> bool:
        return bool(self.check_run and self.check_run.is_live)

    @property
    def is_for_its_agent(self) -> bool:
        """Whether the failure lies in the work itself."""
        return self.error_code in ("check_failed", "merge_conflict", "conflict_markers")
