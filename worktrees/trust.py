"""Keeps agent hooks and settings from running that came with someone else's commits."""

from orchestrator.core import git
from projects import inspection
from worktrees import bases
from worktrees.models import Checkout


def note_fetched(checkout: Checkout, commit: str) -> None:
    """Call this before the commit's files reach the worktree."""
    own = (*bases.read_base(checkout).tips, *filter(None, [checkout.tip()]))
    asked = ("-1", "--full-history", commit, "--not", *own, "--", *inspection.settings_paths())
    if git.run(checkout.project.folder, "rev-list", *asked).text:
        checkout.update(has_others_settings=True)
        if checkout.project.trusted:
            checkout.notify(
                "These commits change the repository’s agent hooks or settings, "
                "so those stay off in this task."
            )
