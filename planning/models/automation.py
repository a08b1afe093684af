from django.db import models

from orchestrator.core.models import Settings, one_of


class SuggestionPolicy(models.TextChoices):
    ASK_FIRST = "ask_first", "Ask me first"
    AUTO = "auto", "File them unasked"


class RecapMode(models.TextChoices):
    AUTOMATIC = "automatic", "Automatically"
    ON_OPEN = "on_open", "When I open the project"
    OFF = "off", "Only when I ask"


class Automation(Settings):
    """What Orchestrator and its agents may do unasked."""

    suggestion_policy = models.CharField(
        max_length=10, choices=SuggestionPolicy, default=SuggestionPolicy.ASK_FIRST
    )
    background_jobs = models.BooleanField(default=True)
    recap_mode = models.CharField(max_length=10, choices=RecapMode, default=RecapMode.AUTOMATIC)
    notify_urls = models.TextField(blank=True, help_text="Apprise URLs, one to a line.")
    notify_error = models.TextField(blank=True, help_text="Why the last sending failed.")

    class Meta:
        db_table = "tasks_automation"
        verbose_name_plural = "automation"
        constraints = [
            models.CheckConstraint(condition=models.Q(pk=1), name="one_automation_row"),
            one_of("suggestion_policy", SuggestionPolicy, table="automation"),
            one_of("recap_mode", RecapMode, table="automation"),
        ]
