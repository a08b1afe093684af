from django.db import models


class LineComment(models.Model):
    """An unsent comment on a diff. Comments are sent together as one message, then deleted."""

    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="comments")
    scope = models.CharField(max_length=40, blank=True, help_text="Empty for the task's own diff.")
    path = models.TextField()
    line = models.PositiveIntegerField(null=True, blank=True, help_text="Empty for the whole file.")
    on_removed_line = models.BooleanField(default=False)
    code = models.TextField(blank=True, help_text="The line as it read then.")
    text = models.TextField()
    by_model = models.CharField(max_length=100, blank=True, help_text="The agent that wrote it.")
    is_chosen = models.BooleanField(default=True, help_text="A model's is sent only once chosen.")

    class Meta:
        db_table = "tasks_linecomment"
        ordering = ["path", models.F("line").asc(nulls_first=True), "pk"]

    def __str__(self) -> str:
        return self.place

    @property
    def place(self) -> str:
        if not self.line:
            return self.path
        return f"{self.path}:{self.line}{' (removed line)' * self.on_removed_line}"
