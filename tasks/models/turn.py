from typing import Self

from django.db import models
from django.utils import timezone

from agents import registry
from agents.spending import Spending
from orchestrator.core.models import SandboxedRun, one_of


class TurnState(models.TextChoices):
    WAITING = "waiting"
    RUNNING = "running"
    OK = "ok", "OK"
    FAILED = "failed"
    STOPPED = "stopped"
    INTERRUPTED = "interrupted"


LIVE_STATES = ("waiting", "running")


class TurnQuerySet(models.QuerySet["Turn"]):
    def live(self) -> Self:
        return self.filter(state__in=LIVE_STATES)


class Turn(Spending, SandboxedRun):
    """One run of the agent, from the moment that a message is accepted.

    Its sandbox fields are about the setup command, if it ran one.
    """

    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="turns")
    state = models.CharField(max_length=20, choices=TurnState, default=TurnState.WAITING)
    failure = models.CharField(max_length=40, blank=True, help_text="The kind of failure.")
    after_interruption = models.BooleanField(
        default=False,
        help_text="Whether it is the one automatic resumption of an interrupted turn.",
    )
    agent = models.CharField(max_length=40, blank=True)
    generation = models.PositiveIntegerField(default=1)
    prompt = models.TextField(blank=True, help_text="Exactly what the agent was sent.")
    session = models.JSONField(null=True, blank=True, help_text="As it ended, to fork from.")
    last_words = models.TextField(blank=True, help_text="How its reply, or its error, began.")
    before = models.ForeignKey(
        "worktrees.Checkpoint", null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    after = models.ForeignKey(
        "worktrees.Checkpoint", null=True, blank=True, on_delete=models.SET_NULL, related_name="+"
    )
    worker = models.ForeignKey(
        "core.Worker",
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="turns",
        help_text="While it runs, on PostgreSQL.",
    )
    accrued_cost = models.DecimalField(
        max_digits=14, decimal_places=6, default=0, help_text="Estimated, and not yet in its cost."
    )
    number = models.PositiveIntegerField(default=1, help_text="Among its task's turns.")
    created_at = models.DateTimeField(default=timezone.now)
    started_at = models.DateTimeField(null=True, blank=True)
    stop_requested_at = models.DateTimeField(null=True, blank=True)
    ended_at = models.DateTimeField(null=True, blank=True)

    objects = TurnQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["state"])]
        constraints = [
            one_of("state", TurnState, table="turn"),
            models.UniqueConstraint(
                fields=["task"],
                condition=models.Q(state__in=LIVE_STATES),
                name="one_live_turn_per_task",
            ),
        ]

    def __str__(self) -> str:
        return f"Turn {self.pk}"

    @property
    def outcome(self) -> str | None:
        return None if self.state in LIVE_STATES else self.state

    @property
    def is_paused(self) -> bool:
        """Whether a budget has stopped it."""
        return self.failure.endswith("budget")

    @property
    def agent_label(self) -> str:
        return registry.label(self.agent)
