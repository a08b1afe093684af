from django.db import models
from django.db.models.functions import Cast
from django.db.models.lookups import Contains

from orchestrator.core.models import one_of


class EditState(models.TextChoices):
    NEW = "new"
    KEPT = "kept"
    REVERTED = "reverted"


class AgentEdit(models.Model):
    """What an agent changed about a task. It shows in that task's transcript."""

    message = models.OneToOneField(
        "tasks.Message", primary_key=True, on_delete=models.CASCADE, related_name="edit"
    )
    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="agent_edits")
    state = models.CharField(max_length=10, choices=EditState, default=EditState.NEW)
    before = models.JSONField()
    after = models.JSONField()

    class Meta:
        ordering = ["pk"]
        indexes = [models.Index(fields=["state", "task"])]
        constraints = [one_of("state", EditState, table="agentedit")]

    def __str__(self) -> str:
        return f"Edit {self.pk} of task {self.task_id}"

    @staticmethod
    def of_field(name: str, to: str = "") -> Contains:
        """A filter for edits of this field. JSON is stored as text, so it matches a substring.

        Quotes inside a value are escaped, so a value cannot be mistaken for the field's name.
        """
        return Contains(Cast("after", models.TextField()), f'"{name}": ' + (to and f'"{to}"'))
