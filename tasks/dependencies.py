"""Which tasks wait for which. A blocker holds its dependents until it is done or cancelled."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from orchestrator.core import db, repository
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.text import listing
from tasks import guards, transcript
from tasks.models import Dependency, EditState, Role, Task

MOST_BLOCKERS = 100


def blocker_ids(task: Task) -> list[int]:
    return sorted(each.blocker_id for each in task.dependencies.all())


def replace(task: Task, wanted: Sequence[int]) -> None:
    """Set the task's blockers. Use a transaction, so that two edits cannot create a cycle."""
    if len(wanted) > MOST_BLOCKERS:
        raise BadInput("too_many", f"A task can wait for at most {MOST_BLOCKERS} others.")
    new = set(wanted) - set(blocker_ids(task))
    if unknown := new - set(Task.objects.filter(pk__in=new).values_list("pk", flat=True)):
        raise BadInput("unknown_task", f"There is no task {min(unknown)} to wait for.")
    if new and (path := _path_to(task.pk, new)):
        tasks = Task.with_trash.in_bulk(path)
        circle = " → ".join(f"“{tasks[pk]}”" for pk in [task.pk, *path])
        raise Refusal("dependency_cycle", f"These would wait for each other for ever: {circle}.")
    task.dependencies.exclude(blocker__in=wanted).delete()
    Dependency.objects.bulk_create(Dependency(task=task, blocker_id=pk) for pk in sorted(new))


def transfer(blockers: Sequence[Task], to: Task) -> None:
    """Have whatever waits for one of `blockers` wait for `to` instead."""
    gone = {each.pk for each in blockers}
    with db.write(durable=True):
        for task in Task.objects.filter(dependencies__blocker__in=gone).exclude(pk=to.pk):
            replace(task, list(set(blocker_ids(task)) - gone | {to.pk}))


def _path_to(goal: int, starts: set[int]) -> list[int]:
    paths = {pk: [pk] for pk in starts}
    frontier = set(starts)
    while frontier and goal not in paths:
        edges = Dependency.objects.filter(task__in=frontier).values_list("task", "blocker")
        found = {blocker: [*paths[pk], blocker] for pk, blocker in edges if blocker not in paths}
        paths |= found
        frontier = set(found)
    return paths.get(goal, [])


def in_order(tasks: QuerySet[Task], ids: Sequence[int] = ()) -> list[Task]:
    """The tasks as in `ids`, or else oldest first, except that each comes after its blockers."""
    found = tasks.prefetch_related("dependencies").in_bulk()
    left = {pk: found[pk] for pk in ids or sorted(found) if pk in found}
    ordered = []
    while left:
        free = next(pk for pk, task in left.items() if left.keys().isdisjoint(blocker_ids(task)))
        ordered.append(left.pop(free))
    return ordered


def reconcile_blockers(task: Task) -> None:
    """Recheck closed blockers, which block again if their files no longer match their review."""
    for blocker in Task.objects.closed().filter(dependents__task=task):
        guards.reconcile(blocker)


def require_unblocked(task: Task) -> None:
    if titles := list(task.dependencies.unmet().values_list("blocker__title", flat=True)):
        names = listing([f"“{title}”" for title in titles], 5)
        raise Refusal("blocked", f"This task waits for {names}.", retryable=True)


def is_settled(blocker: Task) -> bool:
    """Whether the blocker is closed, with no agent's edit left for the person to keep or revert."""
    return blocker.is_closed and not blocker.agent_edits.filter(state=EditState.NEW).exists()


def cancel_dependents_starts(deleted: Task) -> None:
    """Cancel its dependents' planned starts, so that no agent starts without the deleted work."""
    if is_settled(deleted):
        return
    planned = Task.objects.filter(dependencies__blocker=deleted)
    for task in planned.exclude(auto_start=False, start_at=None):
        task.update(auto_start=False, start_at=None)
        news = f"“{deleted}” was deleted, so this task will not start by itself."
        transcript.notice(task, news)


def planned_start_changes(task: Task) -> dict[str, Any]:
    """What to change of the planned start of a task that is reopened or restored.

    A plan that still lies ahead is kept. One that would start an agent at once is called off.
    """
    if not task.start_at and not task.auto_start:
        return {}
    blockers = Task.with_trash.filter(dependents__task=task).exclude(trashed_at=None)
    if deleted := next((each for each in blockers if not is_settled(each)), None):
        cause = f"“{deleted}” is in the trash"
    elif task.dependencies.unmet().exists() or (task.start_at and task.start_at > timezone.now()):
        return {}
    else:
        cause = "Its planned start came meanwhile"
    transcript.notice(task, f"{cause}, so this task will not start by itself.")
    return {"start_at": None, "auto_start": False}


def note_missing_work(task: Task) -> None:
    """Tell the person and the agent of each blocker whose work the new worktree lacks."""
    for blocker in Task.with_trash.filter(dependents__task=task):
        landed_as = blocker.checkout.landed_commit
        if blocker.project_id != task.project_id:
            why = f"it belongs to {blocker.project}"
        elif not landed_as:
            why = "it has not landed"
        elif not repository.contains(task.checkout.folder, "HEAD", landed_as):
            why = f"it landed on {blocker.checkout.landed_on}, as {landed_as[:8]}"
        else:
            continue
        news = f"This task starts without the work of “{blocker}”: {why}."
        if not task.messages.filter(role=Role.NOTICE, text=news).exists():
            transcript.notice(task, news, for_agent=True)
