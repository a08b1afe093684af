"""Finds the conflicts that open tasks are heading for, from their checkpoints.

Delivery: at most once for each request. The next turn, landing or sweep asks again.
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from pathlib import Path

from django.db.models import Q, QuerySet

from orchestrator.core import db, events, jobs, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.shortcuts import only_if_any
from tasks.events import RadarChanged
from tasks.models import Clash, Landing, RadarRequest, Status, Task, Turn
from tasks.worktrees import bases, changes, prepared_files

MOST_TASKS = 60
_UNDER_WAY = (Status.IN_PROGRESS, Status.IN_REVIEW)


@dataclass(frozen=True)
class _Work:
    task: Task
    commit: str
    start: str
    against_base: list[str]
    prepared: frozenset[str]  # a checkpoint holds what the setup command wrote, too

    @property
    def paths(self) -> set[str]:
        return _paths(self.task.project.folder, self.start, self.commit) - self.prepared


def clashes() -> QuerySet[Clash]:
    is_open = Q(other=None) | Q(other__status__in=_UNDER_WAY, other__trashed_at=None)
    found = Clash.objects.filter(is_open, task__status__in=_UNDER_WAY, task__trashed_at=None)
    return found.select_related("task", "other")


def clashes_of(task: Task) -> QuerySet[Clash]:
    return clashes().filter(Q(task=task) | Q(other=task))


def request(project_id: int) -> None:
    with db.write():
        RadarRequest.objects.get_or_create(project_id=project_id)


def look_again(cause: Turn | Landing) -> None:
    request(cause.task.project_id)


def sweep() -> None:
    """For a base that the person has moved themselves."""
    for project_id in set(_under_way().values_list("project", flat=True)):
        request(project_id)


@only_if_any(RadarRequest.objects.all())
def scan_due() -> None:
    for project_id in RadarRequest.objects.values_list("project", flat=True):
        jobs.in_own_thread(_scan, project_id)


def _under_way() -> QuerySet[Task]:
    return Task.objects.filter(status__in=_UNDER_WAY).exclude(branch="")


def _scan(project_id: int) -> None:
    with db.write():
        RadarRequest.objects.filter(project=project_id).delete()
    tasks = _under_way().filter(project=project_id).select_related("project")
    works = list(filter(None, map(_work_of, tasks.order_by("-active_at")[:MOST_TASKS])))
    found = {(each.task.pk, 0): each.against_base for each in works}
    for one, other in combinations(sorted(works, key=lambda each: each.task.pk), 2):
        if one.task.base_branch == other.task.base_branch and (shared := one.paths & other.paths):
            paths = _conflicts(one.task.project.folder, one.commit, other.commit)
            found[one.task.pk, other.task.pk] = sorted(shared.intersection(paths))
    _store(project_id, {pair: paths for pair, paths in found.items() if paths})


def _work_of(task: Task) -> _Work | None:
    folder = task.project.folder
    with suppress(Refusal):
        if not (head := repository.branch_tip(folder, task.branch)):
            return None
        last, base = task.checkpoints.last(), bases.of(task)
        commit = last.commit if last and last.head == head else head
        start, onto = base.fork_point(commit), base.for_merging(base.target, head)
        against_base = [] if start == onto else _conflicts(folder, onto, commit)
        prepared = frozenset(prepared_files.of(task).files)
        return _Work(task, commit, start, sorted(set(against_base) - prepared), prepared)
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
    stored = Clash.objects.filter(task__project=project_id)
    if found == {(each.task_id, each.other_id or 0): each.paths for each in stored}:
        return
    with db.write():
        stored.delete()
        kept = {0, *_under_way().filter(project=project_id).values_list("pk", flat=True)}
        Clash.objects.bulk_create(
            Clash(task_id=task, other_id=other or None, paths=paths)
            for (task, other), paths in found.items()
            if {task, other} <= kept
        )
        events.publish(RadarChanged(project_id))
