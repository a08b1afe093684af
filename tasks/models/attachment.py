from pathlib import Path
from typing import Self

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone


class AttachmentQuerySet(models.QuerySet["Attachment"]):
    def unsent(self) -> Self:
        return self.filter(message=None, queued=None)


class Attachment(models.Model):
    """A file for the agent. It is kept outside the worktree, so that it never reaches a commit."""

    task = models.ForeignKey("tasks.Task", on_delete=models.CASCADE, related_name="attachments")
    message = models.ForeignKey(
        "tasks.Message", null=True, blank=True, on_delete=models.CASCADE, related_name="attachments"
    )
    queued = models.ForeignKey(
        "tasks.QueuedMessage",
        null=True,
        blank=True,
        on_delete=models.SET_NULL,
        related_name="attachments",
    )
    name = models.CharField(max_length=255)
    file = models.CharField(max_length=300, help_text="Its path in the task's folder of uploads.")
    size = models.PositiveBigIntegerField()
    image_type = models.CharField(
        max_length=20, blank=True, help_text="As its content shows it to be."
    )
    created_at = models.DateTimeField(default=timezone.now)

    objects = AttachmentQuerySet.as_manager()

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("api-attachment", args=[self.task_id, self.pk])

    @property
    def path(self) -> Path:
        return uploads_folder(self.task_id) / self.file


def uploads_folder(task_id: int) -> Path:
    return Path(settings.HOME.uploads, str(task_id))
