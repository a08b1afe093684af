import re
from dataclasses import dataclass
from pathlib import Path

from django.db import models
from django.urls import reverse
from django.utils import timezone

from agents.contract import Mode
from agents.models import MODE_CHOICES
from orchestrator.core.events import Change
from orchestrator.core.models import one_of

NAME_LENGTH = 100


@dataclass(frozen=True)
class ProjectChanged(Change):
    pass


@dataclass(frozen=True)
class CloneChanged(Change):
    pass


class Project(models.Model):
    name = models.CharField(max_length=NAME_LENGTH)
    path = models.TextField(unique=True, help_text="The top folder of the person's own checkout.")
    base_branch = models.CharField(max_length=255)
    context = models.TextField(blank=True, help_text="Given to the agent with every turn.")
    default_agent = models.CharField(max_length=40)
    default_model = models.CharField(max_length=200, blank=True)
    default_reasoning = models.CharField(max_length=200, blank=True)
    default_mode = models.CharField(max_length=10, choices=MODE_CHOICES, default=Mode.AUTO.value)
    trusted = models.BooleanField(
        default=False, help_text="Whether the repository's own agent hooks and settings run."
    )
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["pk"]
        constraints = [one_of("default_mode", Mode, table="project")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.pk])

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def initials(self) -> str:
        words: list[str] = re.findall(r"[^\W_]+", self.name) or [self.name]
        return (words[0][0] + words[1][0]).upper() if len(words) > 1 else words[0][:2].capitalize()


class CloneState(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    DONE = "done"
    FAILED = "failed"


class Clone(models.Model):
    """A repository on its way to becoming a project."""

    url = models.TextField(help_text="Any password in it is masked once the clone has ended.")
    destination = models.TextField()
    options = models.JSONField(default=dict, help_text="The new project's settings.")
    state = models.CharField(max_length=10, choices=CloneState, default=CloneState.WAITING)
    error = models.TextField(blank=True)
    project = models.ForeignKey(Project, null=True, blank=True, on_delete=models.CASCADE)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [one_of("state", CloneState, table="clone")]

    def __str__(self) -> str:
        return self.shown_url

    def get_absolute_url(self) -> str:
        return reverse("clone", args=[self.pk])

    @property
    def shown_url(self) -> str:
        return without_credentials(self.url)


def without_credentials(text: str) -> str:
    return re.sub(r"(https?://)[^/\s]+@", r"\1", text)
