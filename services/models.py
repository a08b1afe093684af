import secrets
from pathlib import Path

from django.conf import settings
from django.db import models
from django.db.models import Q

from orchestrator.core.events import Change
from orchestrator.core.models import one_of
from orchestrator.core.processes import Owner
from projects.models import Project
from tasks.models import Task
from tasks.places import Place

PROJECT_COMMANDS = {"dev": "dev_command", "setup": "setup_command", "test": "test_command"}


class ServiceChanged(Change):
    """The event's subject is the project's id."""


class ServiceState(models.TextChoices):
    STOPPED = "stopped"
    STARTING = "starting"
    RUNNING = "running"
    EXITED = "exited"
    FAILED = "failed"


class Visibility(models.TextChoices):
    PRIVATE = "private", "Only me"
    SHARED = "shared", "Anyone with the link"
    PUBLIC = "public", "Public"


def new_token() -> str:
    return secrets.token_urlsafe(24)


class Service(models.Model):
    """A command that the worker keeps running in one place, or a port that an agent has named."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="services")
    task = models.ForeignKey(
        Task, null=True, blank=True, on_delete=models.CASCADE, related_name="services"
    )
    name = models.SlugField(max_length=24)
    command = models.TextField(blank=True, help_text="Empty for a server that is not ours to run.")
    serves = models.BooleanField(help_text="Whether it listens on a port, and comes back at boot.")
    state = models.CharField(
        max_length=10, choices=ServiceState, default=ServiceState.STOPPED, db_index=True
    )
    run = models.PositiveIntegerField(default=0, help_text="Counts its starts.")
    port = models.PositiveIntegerField(null=True, blank=True, help_text="The one that it is given.")
    listening_on = models.PositiveIntegerField(null=True, blank=True)
    exit_status = models.IntegerField(null=True, blank=True)
    error = models.TextField(blank=True)
    visibility = models.CharField(max_length=10, choices=Visibility, default=Visibility.PRIVATE)
    share_token = models.CharField(max_length=40, default=new_token, editable=False)

    class Meta:
        ordering = ["pk"]
        constraints = [
            one_of("state", ServiceState, table="service"),
            one_of("visibility", Visibility, table="service"),
            models.UniqueConstraint(fields=["task", "name"], name="one_name_per_task"),
            models.UniqueConstraint(
                fields=["project", "name"], condition=Q(task=None), name="one_name_per_project"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def place(self) -> Place:
        return Place(self.project, self.task)

    @property
    def slug(self) -> str:
        return f"t{self.task_id}-{self.name}" if self.task_id else f"p{self.project_id}-{self.name}"

    @property
    def api_url(self) -> str:
        place = f"tasks/{self.task_id}" if self.task_id else f"projects/{self.project_id}"
        return f"/api/{place}/services/{self.name}"

    @property
    def is_live(self) -> bool:
        return self.state in (ServiceState.STARTING, ServiceState.RUNNING)

    @property
    def owner(self) -> Owner:
        return Owner(settings.HOME, f"worker/service-{self.pk}")

    @property
    def log_file(self) -> Path:
        return Path(settings.HOME.logs, "services", f"{self.pk}.log")

    @property
    def status(self) -> str:
        if self.state == ServiceState.EXITED:
            return f"Exited with status {self.exit_status}"
        return str(self.get_state_display())
