from typing import Self

from django.db import models


class LineCommentQuerySet(models.QuerySet["LineComment"]):
    def unsent(self) -> Self:
        return self.filter(is_sent=False)

    def waiting(self) -> Self:
        """Those that the next Send would take."""
        return self.unsent().filter(is_chosen=True)


class LineComment(models.Model):
    """A comment on a diff. Comments are sent together as one message, and stay until resolved."""

    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="comments")
    scope = models.CharField(max_length=40, blank=True, help_text="Empty for the task's own diff.")
    path = models.TextField()
    line = models.PositiveIntegerField(null=True, blank=True, help_text="Empty for the whole file.")
    last_line = models.PositiveIntegerField(null=True, blank=True, help_text="Of a range.")
    on_removed_line = models.BooleanField(default=False)
    code = models.TextField(blank=True, help_text="The line as it read then.")
    text = models.TextField()
    by_model = models.CharField(max_length=100, blank=True, help_text="The agent that wrote it.")
    is_chosen = models.BooleanField(default=True, help_text="A model's is sent only once chosen.")
    is_sent = models.BooleanField(default=False)

    objects = LineCommentQuerySet.as_manager()

    class Meta:
        db_table = "tasks_linecomment"
        ordering = ["path", models.F("line").asc(nulls_first=True), "pk"]

    def __str__(self) -> str:
        return self.place

    @property
    def place(self) -> str:
        if not self.line:
            return self.path
        lines = f"{self.line}-{self.last_line}" if self.last_line else self.line
        return f"{self.path}:{lines}{' (removed line)' * self.on_removed_line}"
