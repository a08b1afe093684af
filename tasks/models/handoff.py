from django.db import models

from agents import registry


class Handoff(models.Model):
    """The end of one of a task's sessions, and the summary that the later ones start from."""

    divider = models.OneToOneField(
        "tasks.Message", primary_key=True, on_delete=models.CASCADE, related_name="handoff"
    )
    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="handoffs")
    generation = models.PositiveIntegerField(help_text="The one that ended.")
    agent = models.CharField(max_length=40, help_text="The one whose session it was.")
    is_pending = models.BooleanField(default=True, db_index=True)
    summary = models.TextField(blank=True)
    written_by = models.CharField(
        max_length=40, blank=True, help_text="Empty if no agent could, and an excerpt stands in."
    )

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["task", "generation"], name="one_handoff_each")
        ]

    def __str__(self) -> str:
        return f"Session {self.generation} of task {self.task_id}"

    @property
    def writer_label(self) -> str:
        return registry.label(self.written_by)
