from django.db import models


class Preparation(models.Model):
    """What checking out and setting up a worktree changed. These changes stay out of its diff."""

    checkout = models.OneToOneField(
        "worktrees.Checkout", primary_key=True, on_delete=models.CASCADE, related_name="+"
    )
    files = models.JSONField(
        default=dict,
        blank=True,
        help_text="By path, each content that it has left, and what it hides.",
    )
    repositories = models.JSONField(
        default=dict, blank=True, help_text="By path, a digest of the edits that it left inside."
    )
    submodules = models.JSONField(
        default=dict, blank=True, help_text="By path, where each last agreed with the index."
    )
    started_from = models.CharField(
        max_length=64,
        blank=True,
        help_text="The files' tree before it, until it has been recorded.",
    )

    def __str__(self) -> str:
        return f"Preparation of checkout {self.checkout_id}"
