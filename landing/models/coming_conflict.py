from django.db import models

from orchestrator.core.events import Change
from orchestrator.core.text import listing


class ConflictsChanged(Change):
    """Its subject is the project."""


class ConflictScan(models.Model):
    """Asks the worker to look again at which of a project's tasks conflict."""

    project = models.OneToOneField("projects.Project", on_delete=models.CASCADE, related_name="+")

    class Meta:
        db_table = "tasks_radarrequest"

    def __str__(self) -> str:
        return f"Scan of project {self.project_id}"


class ComingConflict(models.Model):
    """A conflict that merging would meet: with another task, or else with the task's base."""

    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="+")
    other = models.ForeignKey(
        "tasks.Task", null=True, blank=True, on_delete=models.CASCADE, related_name="+"
    )
    paths = models.JSONField()

    class Meta:
        db_table = "tasks_clash"
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.files

    @property
    def files(self) -> str:
        return listing(self.paths, 5)
