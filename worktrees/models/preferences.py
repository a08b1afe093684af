from urllib.parse import quote

from django.db import models

from orchestrator.core.models import Settings

_EDITOR_LINKS = {
    "vscode": "vscode://file{}",
    "cursor": "cursor://file{}",
    "zed": "zed://file{}",
    "idea": "idea://open?file={}",
}


class Editor(models.TextChoices):
    VSCODE = "vscode", "VS Code"
    CURSOR = "cursor"
    ZED = "zed"
    IDEA = "idea", "IntelliJ IDEA"


class WorktreePreferences(Settings):
    """The person's settings for all worktrees."""

    reclaim_on_landing = models.BooleanField(default=False)
    reclaim_after_days = models.PositiveSmallIntegerField(null=True, blank=True)
    editor = models.CharField(max_length=10, choices=Editor, default=Editor.VSCODE)
    may_run_unconfined = models.BooleanField(
        default=False, help_text="Whether to go on without the sandbox while it cannot run."
    )

    class Meta:
        db_table = "tasks_worktreepreferences"
        verbose_name_plural = "worktree preferences"
        constraints = [
            models.CheckConstraint(condition=models.Q(pk=1), name="one_worktree_preferences_row")
        ]

    def editor_link(self, path: str) -> str:
        return _EDITOR_LINKS[self.editor].format(quote(path))
