from django.db import models
from django.utils import timezone

from orchestrator.core.models import Announced, one_of
from projects.forges.contract import Comment, Thread
from projects.models import Project


class PullRequestState(models.TextChoices):
    OPEN = "open"
    MERGED = "merged"
    CLOSED = "closed"
    FORGOTTEN = "forgotten", "No longer followed"


class PullRequest(Announced):
    """One that Orchestrator opened, or that the person made a task to go on with."""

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
    is_draft = models.BooleanField(default=False)
    their_head = models.CharField(max_length=64, blank=True, help_text="What someone else pushed.")
    stamp = models.TextField(blank=True, help_text="The forge's mark of its last change.")
    pushed_at = models.DateTimeField(default=timezone.now)
    read_at = models.DateTimeField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    review_decision = models.CharField(max_length=20, blank=True)
    objection = models.TextField(blank=True, help_text="The reviews that ask for changes.")
    changes_requested_at = models.DateTimeField(
        null=True, blank=True, help_text="Empty once they are sent to the agent, or pushed."
    )
    threads = models.JSONField(default=list, blank=True)
    sent = models.JSONField(
        default=list, blank=True, help_text="The comments and failures that its agent knows of."
    )
    resolved_here = models.JSONField(
        default=list, blank=True, help_text="The comments of threads that the forge cannot resolve."
    )

    keeps_green = models.BooleanField(default=False)
    rounds_left = models.PositiveSmallIntegerField(default=0)
    passed_over = models.JSONField(
        default=list, blank=True, help_text="The comments of people with no write access."
    )
    repair_turn = models.ForeignKey(
        "tasks.Turn",
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="+",
        help_text="The turn that began the round under way.",
    )
    flags_before = models.JSONField(default=list, blank=True, help_text="As that round began.")
    stop_reason = models.TextField(blank=True, help_text="Why it is no longer kept green.")
    stopped_at = models.DateTimeField(null=True, blank=True)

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

    @property
    def has_pending_checks(self) -> bool:
        return any(check["state"] == "pending" for check in self.checks)

    def failure_key(self, check: dict[str, str]) -> str:
        return f"{self.head} {check['name']} {check.get('id', '')}"

    @property
    def unsent_failures(self) -> list[dict[str, str]]:
        return [each for each in self.failed_checks if self.failure_key(each) not in self.sent]

    @property
    def all_threads(self) -> list[Thread]:
        found = []
        for each in self.threads:
            comments = tuple(Comment(**comment) for comment in each["comments"])
            resolved = each["resolved"] or comments[-1].id in self.resolved_here
            found.append(Thread(**each | {"comments": comments, "resolved": resolved}))
        return found

    @property
    def open_threads(self) -> list[Thread]:
        return [each for each in self.all_threads if not each.resolved]

    @property
    def unsent_threads(self) -> list[Thread]:
        sent = set(self.sent)
        return [each for each in self.open_threads if {said.id for said in each.comments} - sent]


class ForgeOutage(models.Model):
    """A project's forge is not answering. It is asked again at `retry_at`."""

    project = models.OneToOneField(
        Project, primary_key=True, on_delete=models.CASCADE, related_name="+"
    )
    message = models.TextField()
    failures = models.PositiveIntegerField(default=0)
    since = models.DateTimeField(default=timezone.now)
    retry_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.message
