from django.conf import settings
from django.db import models
from django.utils import timezone

from agents.contract import Mode
from agents.spending import Spending, amount_field
from orchestrator.core.events import Change
from orchestrator.core.jobs.base import LIVE_JOB_STATES, JobState
from orchestrator.core.models import Settings, one_of

MODE_CHOICES = [(mode.value, mode.label) for mode in Mode]
DEFAULT_MAX_TURNS = 20


class AgentChanged(Change):
    pass


class AgentStatus(models.Model):
    """One agent's settings, and what its last check found. Checking is slow, so pages read this."""

    agent = models.CharField(max_length=40, unique=True)
    settings = models.JSONField(default=dict, blank=True)
    connected = models.BooleanField(default=False)
    billing = models.TextField(blank=True)
    model_choices = models.JSONField(default=list, blank=True)
    plan_windows = models.JSONField(default=dict, blank=True, help_text="The last reading of each.")
    checked_at = models.DateTimeField(null=True, blank=True, help_text="Empty until it is checked.")

    class Meta:
        verbose_name_plural = "agent statuses"

    def __str__(self) -> str:
        return self.agent


class Preferences(Settings):
    """The person's settings for all agents."""

    max_turns = models.PositiveSmallIntegerField(null=True, blank=True)
    default_agent = models.CharField(max_length=40, blank=True, help_text="For new projects.")
    utility_agent = models.CharField(max_length=40, blank=True, help_text="For one-shot jobs.")
    daily_budget_usd = amount_field()
    raised_budget_usd = amount_field("What replaces the daily budget on one day.")
    raised_on = models.DateField(null=True, blank=True)
    most_plan_percent = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="Of a subscription's window. Planned starts wait above it."
    )

    class Meta:
        verbose_name_plural = "preferences"
        constraints = [models.CheckConstraint(condition=models.Q(pk=1), name="one_preferences_row")]

    @property
    def unset_turn_cap(self) -> int:
        return settings.MAX_TURNS or DEFAULT_MAX_TURNS

    @property
    def turn_cap(self) -> int:
        return self.max_turns or self.unset_turn_cap


class Login(models.Model):
    """An agent's latest attempt to sign in to a subscription. Deleting it cancels the attempt."""

    agent = models.CharField(max_length=40, unique=True)
    state = models.CharField(max_length=10, choices=JobState, default=JobState.WAITING)
    link = models.TextField(blank=True)
    code_to_enter = models.CharField(max_length=40, blank=True)
    pasted_code = models.TextField(blank=True, help_text="Emptied as soon as the CLI has it.")
    error = models.TextField(blank=True)

    class Meta:
        constraints = [one_of("state", JobState, table="login")]

    def __str__(self) -> str:
        return f"Sign-in to {self.agent}"

    @property
    def is_live(self) -> bool:
        return self.state in LIVE_JOB_STATES


class OneShot(Spending):
    """The record of a one-shot job, such as a summary. Its cost is counted apart from tasks."""

    purpose = models.CharField(max_length=40)
    task_number = models.PositiveBigIntegerField(null=True, blank=True, db_index=True)
    agent = models.CharField(max_length=40)
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.purpose} by {self.agent}"
