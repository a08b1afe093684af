from django.db import models


class ViewedFile(models.Model):
    """A file marked as viewed in the diff. The mark lapses when the file's content changes."""

    checkout = models.ForeignKey(
        "worktrees.Checkout", on_delete=models.CASCADE, related_name="viewed_files"
    )
    path = models.TextField()
    blob = models.CharField(max_length=64, blank=True)

    class Meta:
        db_table = "tasks_viewedfile"
        constraints = [
            models.UniqueConstraint(fields=["checkout", "path"], name="one_mark_per_file")
        ]

    def __str__(self) -> str:
        return self.path
