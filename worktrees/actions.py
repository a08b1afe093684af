from collections.abc import Mapping
from typing import Any

from orchestrator.core import db
from worktrees.models import Checkout, ViewedFile, WorktreePreferences


def save_worktree_preferences(**values: Any) -> None:
    with db.write(durable=True):
        WorktreePreferences.objects.update_or_create(pk=1, defaults=values)


def mark_viewed(
    checkout: Checkout, path: str, blob: str, viewed: bool, repeats: Mapping[str, str]
) -> None:
    blobs = {path: blob, **repeats}
    with db.write():
        checkout.viewed_files.filter(path__in=blobs).delete()
        ViewedFile.objects.bulk_create(
            ViewedFile(checkout=checkout, path=path, blob=blob)
            for path, blob in blobs.items()
            if viewed
        )
