"""What the person decides about a change to their stash, git settings or hooks."""

import json
from pathlib import Path

from django.utils import timezone

from orchestrator.core import db, git, locks
from orchestrator.core.errors import Refusal
from worktrees.models import SharedChange, SharedChangeState
from worktrees.shared_state import reading, watching
from worktrees.shared_state.reading import Change


def keep(change: SharedChange) -> None:
    _require_new(change)
    _settle(change, SharedChangeState.KEPT)


def put_back(change: SharedChange) -> None:
    """Undo the change; safe to repeat. Parts that have changed again are kept and reported."""
    busy = "This is being put back already."
    with locks.hold(f"shared-change:{change.pk}", wait=git.QUICK_SECONDS, busy=busy):
        _require_new(change)
        if not (file := watching.kept_file(change)).exists():
            raise Refusal("not_kept", "What was there before is in no backup, so it is not here.")
        parts = [Change(**each) for each in json.loads(file.read_text())]
        with db.write(durable=True):  # first, so that no watch reports the undo as a new change
            SharedChange.objects.filter(pk=change.pk).update(changed_at=timezone.now())
        original = change.checkout.project.folder
        # Files first: git does nothing while it cannot read its settings.
        parts.sort(key=lambda each: each.kind != "file")
        left = [each.name for each in parts if not _PUT_BACK[each.kind](original, each)]
        news = "Your stash, git settings and hooks are as they were before."
        if left:
            news = f"These had changed again, and stay: {', '.join(left)}. The rest is put back."
        change.checkout.notify(news, for_agent=True)
        _settle(change, SharedChangeState.PUT_BACK)


def _require_new(change: SharedChange) -> None:
    change.refresh_from_db()
    if change.state != SharedChangeState.NEW:
        raise Refusal("already_settled", "This has already been kept or put back.")


def _settle(change: SharedChange, state: SharedChangeState) -> None:
    with db.write(durable=True):
        SharedChange.objects.filter(pk=change.pk).update(state=state, changed_at=timezone.now())
        change.checkout.announce()
    watching.kept_file(change).unlink(missing_ok=True)


def _stash_entry(original: Path, change: Change) -> bool:
    entries = list(reading.stash_of(original) or ())
    if change.before and change.name not in entries:
        git.run(original, "stash", "store", f"--message={change.before}", change.name)
    elif change.after and change.name in entries:  # a ref under refs/orchestrator keeps it
        git.run(original, "stash", "drop", f"stash@{{{entries.index(change.name)}}}")
    return True


def _setting(original: Path, change: Change) -> bool:
    now = (reading.settings_in(reading.content_of(Path(change.file))) or {}).get(change.name)
    if now != change.after:
        return bool(now == change.before)
    file = f"--file={change.file}"
    git.run(Path("/"), "config", file, "--unset-all", "--", change.name, accept=(0, 5))
    for value in change.before or ():
        git.run(Path("/"), "config", file, "--add", "--", change.name, value)
    return True


def _file(original: Path, change: Change) -> bool:
    file = Path(change.name)
    if (now := reading.content_of(file)) != change.after:
        return bool(now == change.before)
    if not change.before:
        file.unlink()
        return True
    (permissions, content), draft = change.before, file.with_name(f".{file.name}.orchestrator")
    file.parent.mkdir(parents=True, exist_ok=True)
    draft.unlink(missing_ok=True)
    if permissions is None:
        draft.symlink_to(content)
    else:
        draft.write_bytes(content.encode("latin-1"))
        draft.chmod(permissions)
    draft.replace(file)
    return True


_PUT_BACK = {"stash": _stash_entry, "setting": _setting, "file": _file}
