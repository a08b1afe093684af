"""Notices when the person's stash, git settings or hooks change while a worktree is in use.

None of that is undone here, since the change may be the person's own.

Delivery: at least once. The state from before is on disk until it has been compared, so after a
crash the next watch of that name compares it.
"""

import json
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

from django.conf import settings
from django.utils import timezone

from orchestrator.core import db, git
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing, storable
from worktrees import snapshots
from worktrees.models import Checkout, SharedChange
from worktrees.shared_state import branches, reading
from worktrees.shared_state.reading import Change, State

logger = logging.getLogger(__name__)
_thread = threading.local()


def kept_file(change: SharedChange) -> Path:
    return _folder() / f"change-{change.pk}.json"


def _folder() -> Path:
    (folder := settings.HOME.path / "git-state").mkdir(mode=0o700, exist_ok=True)
    return folder


@contextmanager
def watch(checkout: Checkout, during: str, name: str = "worktree") -> Iterator[None]:
    """`during` tells the person what was running. Watches that can overlap need different names."""
    open_names: set[str] = vars(_thread).setdefault("names", set())
    if (name := f"{checkout.key}-{name}") in open_names:
        yield
        return
    original = checkout.project.folder
    open_names.add(name)
    try:
        with _logged():
            _end(checkout, original, name)
            _begin(checkout, name, during)
        yield
    finally:
        open_names.remove(name)
        with _logged():
            _end(checkout, original, name)


@contextmanager
def _logged() -> Iterator[None]:
    """Only log errors: the watched work reports a missing repository or a full disk itself."""
    try:
        yield
    except (Refusal, OSError) as error:
        logger.info("The shared git state could not be watched: %s", error)


def _begin(checkout: Checkout, name: str, during: str) -> None:
    state = reading.read(original := checkout.project.folder)
    _pin(original, name, state, "update {ref} {commit}")  # keeps dropped entries from `git gc`
    noted = {"during": during, "since": timezone.now().isoformat(), "state": asdict(state)}
    (draft := _folder() / f"{name}.draft").write_text(
        json.dumps(noted | {"branches": branches.read(checkout)})
    )
    draft.replace(draft.with_suffix(".json"))


def _end(checkout: Checkout, original: Path, name: str) -> None:
    if not (file := _folder() / f"{name}.json").exists():
        return
    noted = json.loads(file.read_text())
    before = State(**noted["state"])
    found = list(reading.changes(original, before, reading.read(original, before), checkout.branch))
    if found:
        _report(checkout, found, noted["during"], datetime.fromisoformat(noted["since"]))
    if checkout.project.sandbox:
        branches.put_back(checkout, noted.get("branches", {}), noted["during"])
    file.unlink()
    _pin(original, name, before, "delete {ref}")


def _pin(original: Path, name: str, state: State, command: str) -> None:
    refs = {commit: f"refs/orchestrator/watches/{name}/{commit}" for commit in state.stash or ()}
    if commands := [command.format(ref=ref, commit=commit) for commit, ref in refs.items()]:
        git.run(original, "update-ref", "--stdin", stdin="\n".join([*commands, ""]))


def _report(checkout: Checkout, found: list[Change], during: str, since: datetime) -> None:
    for each in found:
        if each.kind == "stash":
            snapshots.keep_commit(checkout, f"stash/{each.name}", each.name)
    with db.write(durable=True):
        # Every overlapping watch sees the same change, and its undo too. Report it only once.
        recent = SharedChange.objects.filter(changed_at__gte=since).values_list("marks", flat=True)
        known = {mark for marks in recent for mark in marks}
        if not (new := [each for each in found if each.mark not in known]):
            return
        summary = storable(f"During {during}, {listing([str(each) for each in new], 10)}.")
        if any(each.kind == "stash" and each.before for each in new):
            summary += " If the agent took it, its changes may be in this task's diff."
        change = checkout.shared_changes.create(summary=summary, marks=[each.mark for each in new])
        kept_file(change).write_text(json.dumps([asdict(each) for each in new]))
        advice = "If that was not you, put it back from the Work Center."
        checkout.notify(f"{summary} {advice}")
        checkout.announce()
