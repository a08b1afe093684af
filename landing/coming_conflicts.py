"""Finds the conflicts that open tasks are heading for, from their checkpoints."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from pathlib import Path

from django.db.models import Q, QuerySet

from landing.models import ComingConflict, ConflictScan, ConflictsChanged, TurnCheckState
from orchestrator.core import db, events, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs.base import Job, Run
from tasks.models import BEGUN_STATUSES, Task, TaskFacts, Turn
from worktrees import bases, changes, prepared_files

MOST_TASKS = 60


@dataclass(frozen=True)
class _Work:
    task: Task
    commit: str
    start: str
    base: str
    against_base: list[str]
    prepared: frozenset[str]  # a checkpoint holds what the setup command wrote, too

    @property
    def paths(self) -> set[str]:
        return _paths(self.task.project.folder, self.start, self.commit) - self.prepared


def all_open() -> QuerySet[ComingConflict]:
    is_open = Q(other=None) | Q(other__status__in=BEGUN_STATUSES, other__trashed_at=None)
    found = ComingConflict.objects.filter(
        is_open, task__status__in=BEGUN_STATUSES, task__trashed_at=None
    )
    return found.select_related("task", "other")


def of_task(task: Task) -> QuerySet[ComingConflict]:
    return all_open().filter(Q(task=task) | Q(other=task))


def request_scan(task: Task) -> None:
    _request(task.project_id)


def scan_after_turn(turn: Turn) -> None:
    request_scan(turn.task)


def _request(project_id: int) -> None:
    with db.write():
        ConflictScan.objects.get_or_create(project_id=project_id)


class ScanForConflicts(Job):
    """Delivery: at most once for each request. The next turn, landing or sweep asks again."""

    def due(self) -> Iterable[int]:
        return ConflictScan.objects.values_list("project", flat=True)

    def run(self, row_id: int, run: Run) -> None:
        _scan(row_id)


def sweep() -> None:
    """For a base that the person has moved themselves."""
    for project_id in set(_under_way().values_list("project", flat=True)):
        _request(project_id)


def _under_way() -> QuerySet[Task]:
    return Task.objects.filter(status__in=BEGUN_STATUSES).exclude(checkout__branch="")


def _scan(project_id: int) -> None:
    with db.write():
        ConflictScan.objects.filter(project=project_id).delete()
    related = ("project", "checkout__project", "facts", "turn_check")
    tasks = _under_way().filter(project=project_id).select_related(*related)
    works = list(filter(None, map(_work_of, tasks.order_by("-active_at")[:MOST_TASKS])))
    found = {(each.task.pk, 0): each.against_base for each in works}
    for one, other in combinations(sorted(works, key=lambda each: each.task.pk), 2):
        if _may_both_land(one.task, other.task) and (shared := one.paths & other.paths):
            paths = _conflicts(one.task.project.folder, one.commit, other.commit)
            found[one.task.pk, other.task.pk] = sorted(shared.intersection(paths))
    _store(project_id, {pair: paths for pair, paths in found.items() if paths})
    for each in works:
        if _has_outdated_facts(each):
            TaskFacts.request_refresh(each.task.pk)


def _may_both_land(one: Task, other: Task) -> bool:
    are_attempts = one.first_attempt_id and one.first_attempt_id == other.first_attempt_id
    return one.checkout.base_branch == other.checkout.base_branch and not are_attempts


def _has_outdated_facts(work: _Work) -> bool:
    """Whether the base has moved in a way that the task's row must show."""
    facts, check = getattr(work.task, "facts", None), getattr(work.task, "turn_check", None)
    if check and check.state == TurnCheckState.BASE_FAILING and check.base_commit != work.base:
        return True
    if not facts:
        return False
    was_unreadable = not facts.tree and 0 < facts.refreshes_done == facts.refreshes_asked
    return bool(was_unreadable or facts.conflicts != bool(work.against_base))


def _work_of(task: Task) -> _Work | None:
    folder = task.project.folder
    with suppress(Refusal):
        if not (head := task.checkout.tip()):
            return None
        last, base = task.checkout.checkpoints.last(), bases.read_base(task.checkout)
        commit = last.commit if last and last.head == head else head
        start, onto = base.fork_point(commit), base.for_merging(base.target, head)
        against_base = [] if start == onto else _conflicts(folder, onto, commit)
        prepared = frozenset(prepared_files.preparation_of(task.checkout).files)
        against_base = sorted(set(against_base) - prepared)
        return _Work(task, commit, start, base.target, against_base, prepared)
    return None


@lru_cache(maxsize=256)
def _paths(folder: Path, start: str, end: str) -> set[str]:
    with suppress(Refusal):
        files = changes.between(folder, start, end)
        return {side.path for file in files for side in (file.old, file.new)}
    return set()


@lru_cache(maxsize=4096)
def _conflicts(folder: Path, one: str, other: str) -> list[str]:
    with suppress(Refusal):
        return repository.merged_tree(folder, one, other)[1]
    return []


def _store(project_id: int, found: dict[tuple[int, int], list[str]]) -> None:
    stored = ComingConflict.objects.filter(task__project=project_id)
    if found == {(each.task_id, each.other_id or 0): each.paths for each in stored}:
        return
    with db.write():
        stored.delete()
        kept = {0, *_under_way().filter(project=project_id).values_list("pk", flat=True)}
        ComingConflict.objects.bulk_create(
            ComingConflict(task_id=task, other_id=other or None, paths=paths)
            for (task, other), paths in found.items()
            if {task, other} <= kept
        )
        events.publish(ConflictsChanged(project_id))
