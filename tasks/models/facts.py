from django.db import models
from django.db.models import F

from orchestrator.core import db, events
from orchestrator.core.models import Announced, one_of
from tasks.events import TaskChanged
from worktrees.models import Flag


class CheckResult(models.TextChoices):
    NONE = "", "Not checked"
    RUNNING = "running", "checking"
    PASSED = "passed", "check passed"
    FAILED = "failed", "check failed"


class TaskFacts(Announced):
    """What a task's row says of its work. It is stored, so that no list has to call git."""

    task = models.OneToOneField(
        "tasks.Task", primary_key=True, on_delete=models.CASCADE, related_name="facts"
    )

    working_since = models.DateTimeField(null=True, blank=True)
    step = models.CharField(max_length=200, blank=True, help_text="What its agent is doing now.")
    step_since = models.DateTimeField(null=True, blank=True)

    last_look = models.JSONField(null=True, blank=True, help_text="The diff's base and tree then.")
    look_before_turn = models.JSONField(
        null=True, blank=True, help_text="`last_look`, as the latest turn began."
    )

    # The rest describes its diff. That is read again whenever the two counts differ.
    refreshes_asked = models.PositiveIntegerField(default=0)
    refreshes_done = models.PositiveIntegerField(default=0)
    epoch = models.PositiveIntegerField(default=0, help_text="Its checkout's, at the last read.")
    tree = models.CharField(max_length=64, blank=True, help_text="Empty if the diff is unknown.")
    base = models.CharField(max_length=64, blank=True)
    files = models.PositiveIntegerField(default=0)
    additions = models.PositiveIntegerField(default=0)
    deletions = models.PositiveIntegerField(default=0)
    largest_files = models.JSONField(default=list, blank=True)
    flags = models.JSONField(default=list, blank=True)
    conflicts = models.BooleanField(default=False, help_text="With its base.")
    check_result = models.CharField(max_length=10, choices=CheckResult, blank=True)
    is_approved = models.BooleanField(default=False, help_text="By its pull request's reviewers.")
    cost = models.CharField(max_length=40, blank=True, help_text="Of all its turns, as shown.")

    class Meta:
        verbose_name_plural = "task facts"
        constraints = [one_of("check_result", CheckResult, table="taskfacts")]

    def __str__(self) -> str:
        return f"Facts of task {self.pk}"

    def announce(self) -> None:
        events.publish(TaskChanged(self.pk))

    @property
    def is_clean(self) -> bool:
        """Whether nothing that is known of the change calls for a closer look."""
        return not (self.conflicts or self.flags)

    @property
    def flag_labels(self) -> list[str]:
        return [Flag(each).label for each in self.flags]

    @classmethod
    def request_refresh(cls, task_id: int) -> None:
        with db.write():
            cls.objects.filter(pk=task_id).update(refreshes_asked=F("refreshes_asked") + 1)
