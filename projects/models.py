import hashlib
import re
from pathlib import Path

from django.db import models
from django.urls import reverse
from django.utils import timezone

from agents.contract import Mode
from agents.models import MODE_CHOICES
from orchestrator.core.events import Change
from orchestrator.core.jobs.base import JobState
from orchestrator.core.models import one_of
from projects.included_files import DEFAULT_PATTERNS

NAME_LENGTH = 100


class ProjectChanged(Change):
    pass


class CloneChanged(Change):
    pass


class LandsBy(models.TextChoices):
    MERGE = "merge", "Merging here"
    PULL_REQUEST = "pull_request", "Pull request"


class MergeStyle(models.TextChoices):
    MERGE = "merge", "A merge commit"
    SQUASH = "squash", "One squashed commit"


class KeptProjects(models.Manager["Project"]):
    def get_queryset(self) -> models.QuerySet["Project"]:
        return super().get_queryset().filter(trashed_at=None)


class Project(models.Model):
    name = models.CharField(max_length=NAME_LENGTH)
    path = models.TextField(unique=True, help_text="The top folder of the person's own checkout.")
    base_branch = models.CharField(max_length=255)
    branch_prefix = models.CharField(
        max_length=100, blank=True, default="orch/", help_text="Begins each task's branch name."
    )
    context = models.TextField(blank=True, help_text="Given to the agent with every turn.")
    context_off = models.BooleanField(default=False)
    default_agent = models.CharField(max_length=40)
    default_model = models.CharField(max_length=200, blank=True)
    default_reasoning = models.CharField(max_length=200, blank=True)
    default_mode = models.CharField(max_length=10, choices=MODE_CHOICES, default=Mode.AUTO.value)
    trusted = models.BooleanField(
        default=False, help_text="Whether the repository's own agent hooks and settings run."
    )
    sandbox = models.BooleanField(default=True, help_text="Off gives its tasks full access.")
    sandbox_writable = models.TextField(blank=True, help_text="More paths, one to a line.")
    sandbox_readable = models.TextField(blank=True, help_text="More paths, one to a line.")
    copy_patterns = models.TextField(
        blank=True, default=DEFAULT_PATTERNS, help_text="Ignored files to copy into each worktree."
    )
    setup_command = models.TextField(blank=True)
    dev_command = models.TextField(blank=True)
    test_command = models.TextField(blank=True)
    check_command = models.TextField(blank=True, help_text="Must pass before work lands by queue.")
    check_minutes = models.PositiveIntegerField(default=30)
    check_retries = models.PositiveIntegerField(
        default=2, help_text="How often work is sent back to its agent for a failed check."
    )
    check_after_turn = models.BooleanField(default=True)
    carries_acceptance = models.BooleanField(default=True)
    most_unreviewed = models.PositiveIntegerField(
        default=0, help_text="Automatic starts wait while so many tasks await the person. 0: never."
    )
    port = models.PositiveIntegerField(null=True, editable=False, unique=True)
    lands_by = models.CharField(max_length=20, choices=LandsBy, default=LandsBy.MERGE)
    merge_style = models.CharField(max_length=10, choices=MergeStyle, default=MergeStyle.MERGE)
    skip_git_hooks = models.BooleanField(default=False)
    created_at = models.DateTimeField(default=timezone.now)
    trashed_at = models.DateTimeField(null=True, blank=True)

    objects = KeptProjects()
    with_trash = models.Manager()  # noqa: DJ012 - ruff takes it for a field

    class Meta:
        ordering = ["pk"]
        constraints = [
            one_of("default_mode", Mode, table="project"),
            one_of("lands_by", LandsBy, table="project"),
            one_of("merge_style", MergeStyle, table="project"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def writable_paths(self) -> list[Path]:
        return [Path(line).expanduser() for line in self.sandbox_writable.splitlines()]

    @property
    def readable_paths(self) -> list[Path]:
        return [Path(line).expanduser() for line in self.sandbox_readable.splitlines()]

    @property
    def default_choices(self) -> tuple[str, str, str]:
        return self.default_agent, self.default_model, self.default_reasoning

    @property
    def lands_by_pull_request(self) -> bool:
        return self.lands_by == LandsBy.PULL_REQUEST

    @property
    def checks_before_landing(self) -> bool:
        return bool(self.check_command) and not self.lands_by_pull_request

    @property
    def squashes(self) -> bool:
        return self.merge_style == MergeStyle.SQUASH

    @property
    def keeps_task_commits(self) -> bool:
        """Whether a task's own commits reach the base or a remote."""
        return self.lands_by_pull_request or not self.squashes

    @property
    def initials(self) -> str:
        words: list[str] = re.findall(r"[^\W_]+", self.name) or [self.name]
        return (words[0][0] + words[1][0]).upper() if len(words) > 1 else words[0][:2].capitalize()


class Clone(models.Model):
    """A request to clone a repository and add it as a project."""

    url = models.TextField(help_text="Any password in it is masked once the clone has ended.")
    destination = models.TextField()
    options = models.JSONField(default=dict, help_text="The new project's settings.")
    state = models.CharField(max_length=10, choices=JobState, default=JobState.WAITING)
    error = models.TextField(blank=True)
    project = models.ForeignKey(Project, null=True, blank=True, on_delete=models.CASCADE)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [one_of("state", JobState, table="clone")]

    def __str__(self) -> str:
        return self.shown_url

    def get_absolute_url(self) -> str:
        return reverse("clone", args=[self.pk])

    @property
    def shown_url(self) -> str:
        return without_credentials(self.url)


class ForgeKind(models.TextChoices):
    GITEA = "gitea", "Gitea or Forgejo"


class ForgeAccount(models.Model):
    """A forge that needs a token from the person. Projects find it by their remotes."""

    kind = models.CharField(max_length=20, choices=ForgeKind)
    url = models.URLField(max_length=500, unique=True)

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.url

    @property
    def token_name(self) -> str:
        """By its address, so that a restored database never pairs it with another's token."""
        return f"forge-{hashlib.sha256(self.url.encode()).hexdigest()[:16]}"


def without_credentials(text: str) -> str:
    return re.sub(r"(https?://)[^/\s]+@", r"\1", text)
