from dataclasses import dataclass

from django.db import models

from agents.contract import Mode
from orchestrator.core.events import Change

MODE_CHOICES = [(mode.value, mode.label) for mode in Mode]


@dataclass(frozen=True)
class AgentChanged(Change):
    pass


class AgentStatus(models.Model):
    """What the last check of an agent found. Checking starts its CLI, so pages read this row."""

    agent = models.CharField(max_length=40, unique=True)
    connected = models.BooleanField(default=False)
    billing = models.TextField(blank=True)
    checked_at = models.DateTimeField(null=True, blank=True, help_text="Empty until it is checked.")

    class Meta:
        verbose_name_plural = "agent statuses"

    def __str__(self) -> str:
        return self.agent
