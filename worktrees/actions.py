from typing import Any

from orchestrator.core import db
from worktrees.models import Checkout, WorktreePreferences


def save_worktree_preferences(**values: Any) -> None:
    with db.write(durable=True):
        WorktreePreferences.objects.update_or_create(pk=1, defaults=values)


def mark_viewed(checkout: Checkout, path: str, blob: str, viewed: bool) -> None:
    with db.write():
        checkout.viewed_files.filter(path=path).delete()
        if viewed:
            checkout.viewed_files.create(path=path, blob=blob)
