from collections.abc import Iterable
from typing import Self

from django.db import models
from django.db.models.functions import Now
from django.utils import timezone

from orchestrator.core import db

_CREDENTIAL_KINDS = ("login_link", "one_time_link", "api_token", "mcp_token")


def one_of(field: str, values: Iterable[str], *, table: str) -> models.CheckConstraint:
    return models.CheckConstraint(
        name=f"{table}_{field}_is_known",
        condition=models.Q(**{f"{field}__in": [str(value) for value in values]}),
    )


class Event(models.Model):
    """The latest announcement of one kind about one row. See `orchestrator.core.events`."""

    kind = models.CharField(max_length=40)
    subject_id = models.BigIntegerField()
    channel = models.CharField(max_length=40, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["kind", "subject_id"], name="one_event_per_subject")
        ]

    def __str__(self) -> str:
        return f"{self.kind} {self.subject_id}"


class Credential(models.Model):
    """A login link's secret, or a token. Only its digest is stored."""

    class Kind(models.TextChoices):
        LOGIN_LINK = "login_link"
        ONE_TIME_LINK = "one_time_link"
        API_TOKEN = "api_token", "API token"
        MCP_TOKEN = "mcp_token", "MCP token"

    kind = models.CharField(max_length=20, choices=Kind)
    name = models.CharField(max_length=100, blank=True)
    digest = models.CharField(max_length=64, unique=True, editable=False)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [one_of("kind", _CREDENTIAL_KINDS, table="credential")]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"


class PasswordAttempt(models.Model):
    """A password login that is in progress or has failed. These rows enforce the rate limit."""

    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Attempt {self.pk}"


class WorkerQuerySet(models.QuerySet["Worker"]):
    def live(self) -> Self:
        """Workers with a valid lease, by the database's clock, which all machines share."""
        return self.filter(is_lost=False, expires_at__gt=Now())


class Worker(models.Model):
    """One run of a worker process, on PostgreSQL only. See `orchestrator.core.leases`."""

    name = models.CharField(max_length=80, unique=True, help_text="The owner of its turns.")
    is_extra = models.BooleanField(help_text="Whether it runs only turns.")
    host = models.CharField(max_length=255)
    machine = models.CharField(max_length=64, blank=True)
    boot = models.CharField(max_length=64, blank=True)
    process_space = models.CharField(max_length=80, help_text="Whose processes it could see.")
    expires_at = models.DateTimeField()
    is_lost = models.BooleanField(default=False)

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return f"The worker on {self.host}"


class Announced(models.Model):
    """A row that open pages show, and that several processes may change at once."""

    class Meta:
        abstract = True

    def update(self, **values: object) -> None:
        """Store only these fields, since another process may be changing the rest."""
        with db.write(durable=True):
            type(self)._base_manager.filter(pk=self.pk).update(**values)
            self.announce()
        self.refresh_from_db(fields=list(values))

    def announce(self) -> None:
        """Publish the events that make open pages show the row again."""
        raise NotImplementedError


class Settings(models.Model):
    """For a table of settings, which has at most one row."""

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return str(self._meta.verbose_name).capitalize()

    @classmethod
    def current(cls) -> Self:
        return cls._default_manager.first() or cls(pk=1)


class SandboxedRun(models.Model):
    """One run of a project's command, which the sandbox may make fail."""

    denial = models.JSONField(null=True, blank=True, help_text="What the sandbox refused it.")
    is_outside_sandbox = models.BooleanField(
        default=False, help_text="Whether the person let this one run do without."
    )

    class Meta:
        abstract = True
