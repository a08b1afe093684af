from django.db import models
from django.utils import timezone


class SentNotification(models.Model):
    """Records that a need was notified, so that it is not sent twice."""

    key = models.CharField(max_length=200, unique=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "tasks_sentnotification"

    def __str__(self) -> str:
        return self.key
