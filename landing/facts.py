"""Reads a task's diff whenever its files may have changed, and stores what its row says."""

import heapq
from collections.abc import Iterable
from typing import Any

from django.db.models import Exists, F, OuterRef, Q

from agents import spending
from landing import turn_checks
from landing.turn_checks import Merged
from orchestrator.core import commits, db, git, repository
from orchestrator.core.db import RareRows
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from tasks.models import BEGUN_STATUSES, Task, TaskFacts, Turn
from worktrees import bases, changes, conflicts
from worktrees.bases import Base
from worktrees.changes import Changes
from worktrees.diffs import flags
from worktrees.models import Flag
from worktrees.staging import SnapshotPurpose

_FILES_NAMED = 6
_OUTDATED = RareRows(
    TaskFacts.objects.filter(
        ~Q(refreshes_done=F("refreshes_asked")) | ~Q(epoch=F("task__checkout__content_epoch")),
        ~Exists(Turn.objects.live().filter(task=OuterRef("pk"))),
        task__status__in=BEGUN_STATUSES,
        task__trashed_at=None,
    )
)


class RefreshFacts(Job):
    """Delivery: at least once. It only reads the worktree, and so takes no lock."""

    @property
    def cap(self) -> int:
        return 2

    def due(self) -> Iterable[int]:
        return _OUTDATED.ids()

    def run(self, row_id: int, run: Run) -> None:
        related = ("facts", "project", "checkout__project")
        if not (task := Task.objects.select_related(*related).filter(pk=row_id).first()):
            return
        try:
            values, merged = _read(task)
        except (Refusal, OSError) as error:  # the Diff tab gives the cause
            if isinstance(error, git.GitError) and error.is_cut_short:
                raise
            values, merged = {"tree": "", "files": 0}, None
        total = spending.total(task.turns.all())
        values["cost"] = total.cost if total.known_cost or total.unpriced else ""
        turn_checks.follow_files(task, merged)
        as_read = {
            "refreshes_done": task.facts.refreshes_asked,
            "epoch": task.checkout.content_epoch,
        }
        task.facts.update(**as_read, **values)


def _read(task: Task) -> tuple[dict[str, Any], Merged | None]:
    checkout, known = task.checkout, task.facts
    base = bases.read_base(checkout)
    if (work := changes.current(checkout, base, SnapshotPurpose.READ)) is None:
        return {"tree": "", "files": 0}, None
    merged = _merged(task, base, work) if work.files else None
    is_same = (known.tree, known.base) == (work.tree, work.base)
    is_known = is_same and Flag.NOT_ALL_READ not in known.flags
    largest = heapq.nlargest(_FILES_NAMED, work.files, lambda file: file.additions + file.deletions)
    values = {
        "tree": work.tree,
        "base": work.base,
        "files": len(work.files),
        "additions": work.additions,
        "deletions": work.deletions,
        "largest_files": [
            {"path": file.path, "additions": file.additions, "deletions": file.deletions}
            for file in largest
        ],
        "flags": known.flags if is_known else flags.of(base.folder, work),
        "conflicts": bool(merged and not merged.tree),
    }
    return values, merged


def _merged(task: Task, base: Base, work: Changes) -> Merged:
    checkout, tree = task.checkout, work.readable_tree
    conflicting = Merged(work.tree, base.target)
    if work.stored_tree and task.project.check_command:  # the check needs its large files too
        tree = (changes.current(checkout, base, SnapshotPurpose.CHECKPOINT) or work).tree
    incoming = repository.merge_heads(checkout.folder) if checkout.is_on_disk else []
    if incoming and any(each.is_open for each in conflicts.current(checkout)):
        return conflicting
    has_base_moved = work.base != base.pin
    if not (has_base_moved or task.project.check_command):
        return Merged(work.tree, base.target, tree)
    commit = commits.internal(base.folder, tree, [work.head, *incoming], "To be checked")
    if has_base_moved:
        onto = base.for_merging(base.pin, work.head)
        tree, paths = repository.merged_tree(base.folder, onto, commit)
        if paths:
            return conflicting
        commit = commits.internal(base.folder, tree, [base.pin, commit], "To be checked")
    return Merged(work.tree, base.target, tree, commit if task.project.check_command else "")


def add_missing() -> None:
    """For the tasks whose last turn ran before facts were stored."""
    lacking = Task.objects.filter(status__in=BEGUN_STATUSES, facts=None).exclude(
        checkout__branch=""
    )
    with db.write():
        TaskFacts.objects.bulk_create(TaskFacts(task=task, refreshes_asked=1) for task in lacking)
