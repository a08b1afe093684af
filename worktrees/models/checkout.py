import secrets
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from django.db import models
from django.db.models import F

from orchestrator.core import db, locks, repository
from orchestrator.core.models import Announced, one_of
from projects.models import Project
from worktrees import hooks
from worktrees.models.checkpoint import Checkpoint


class CheckoutState(models.TextChoices):
    ABSENT = "absent", "No folder"
    DISPOSABLE = "disposable", "Its folder holds no work, and may be half made or half removed"
    NEEDS_SETUP = "needs_setup", "Checked out, but not yet set up"
    READY = "ready"


STATES_WITH_FILES = (CheckoutState.NEEDS_SETUP, CheckoutState.READY)


@dataclass(frozen=True)
class Notice:
    text: str
    undo: Checkpoint | None  # the files from before the change that it reports
    for_agent: bool  # whether an agent that works there must be told too


def new_key() -> str:
    return secrets.token_hex(6)


class Checkout(Announced):
    """A git worktree of ours and its branch. The row exists before the folder, and outlives it."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="checkouts")
    key = models.CharField(
        max_length=12,
        default=new_key,
        help_text="Names its refs, in a repository that instances may share.",
    )
    state = models.CharField(max_length=20, choices=CheckoutState, default=CheckoutState.ABSENT)
    path = models.TextField(blank=True)
    removal_error = models.TextField(
        blank=True, help_text="Why its folder was last not reclaimed, trashed or deleted."
    )
    content_epoch = models.PositiveIntegerField(
        default=0, help_text="Counts the operations that may change its files."
    )
    copied_files = models.JSONField(
        default=dict, blank=True, help_text="The digest of each ignored file, as it was copied in."
    )

    branch = models.CharField(max_length=255, blank=True, help_text="Empty until it is cut.")
    chosen_branch = models.CharField(
        max_length=255, blank=True, help_text="The name that the person chose for the branch."
    )
    commit_message = models.TextField(
        blank=True, help_text="The last one given, to offer to a hook that refuses the default."
    )
    push_remote = models.CharField(max_length=255, blank=True, help_text="Where it was pushed.")
    push_branch = models.CharField(max_length=255, blank=True, help_text="Its name there.")
    has_others_settings = models.BooleanField(
        default=False, help_text="Whether fetched commits have changed the agents' settings."
    )
    pushed_head = models.CharField(
        max_length=64, blank=True, help_text="The commit last pushed for a pull request."
    )

    base_branch = models.CharField(max_length=255, blank=True)
    has_own_base = models.BooleanField(default=False, help_text="One other than the project's.")
    start_commit = models.CharField(
        max_length=64, blank=True, help_text="Where its branch is cut, if not at its base's tip."
    )
    stack_base = models.CharField(
        max_length=64, blank=True, help_text="The commit of another checkout that it is stacked on."
    )

    # A squash puts work on the base without its commits, so git alone cannot tell what has landed.
    landed_head = models.CharField(max_length=64, blank=True, help_text="Its last commit to land.")
    landed_commit = models.CharField(max_length=64, blank=True, help_text="What that landed as.")
    landed_on = models.CharField(max_length=255, blank=True)
    inherited_head = models.CharField(
        max_length=64, blank=True, help_text="The last commit to land of the work it is stacked on."
    )
    inherited_commit = models.CharField(max_length=64, blank=True, help_text="What that landed as.")

    class Meta:
        constraints = [one_of("state", CheckoutState, table="checkout")]

    def __str__(self) -> str:
        return self.branch or self.path or f"Checkout {self.pk}"

    @property
    def folder(self) -> Path:
        return Path(self.path)

    @property
    def branch_name(self) -> str:
        return self.branch or self.chosen_branch

    @property
    def has_files(self) -> bool:
        return self.state in STATES_WITH_FILES

    @property
    def is_on_disk(self) -> bool:
        """Whether the row says that there are files, and the folder really exists."""
        return self.has_files and self.folder.exists()

    @property
    def is_trusted(self) -> bool:
        """Trusting a repository does not cover what someone else has pushed to a branch of it."""
        return self.project.trusted and not self.has_others_settings

    def lock(self, wait: float) -> AbstractContextManager[None]:
        """Hold this around any change to its files or its branch."""
        busy = "Something else is being done to this task's worktree. Try again in a moment."
        return locks.hold(f"task:{self.key}", wait=wait, busy=busy)

    def tip(self) -> str | None:
        """The commit that its branch is at, or None if git has no such branch."""
        return repository.branch_tip(self.project.folder, self.branch)

    def advance_epoch(self) -> None:
        """Call this before the files may change, so no earlier acceptance covers the result."""
        self.update(content_epoch=F("content_epoch") + 1)

    def announce(self) -> None:
        with db.write():
            for hook in hooks.ON_CHANGE:
                hook(self)

    def notify(self, text: str, *, undo: Checkpoint | None = None, for_agent: bool = False) -> None:
        for hook in hooks.ON_NOTICE:
            hook(self, Notice(text, undo, for_agent))
