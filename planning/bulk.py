"""What the person can do to several tasks at once, or to one without opening it."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial

from django.utils import timezone

from orchestrator.core.errors import Refusal
from planning import board, snoozes
from tasks import actions, dependencies, trash
from tasks.models import CLOSED_STATUSES, Priority, Status, Task
from tasks.turns import actions as turns

SNOOZES = {"1 hour": 1, "4 hours": 4, "1 day": 24, "1 week": 7 * 24}


def _snooze(task: Task, hours: int) -> None:
    snoozes.snooze(task, timezone.now() + timedelta(hours=hours))


def _accept(task: Task) -> None:
    if task.is_suggested:
        actions.update_task(task, status=Status.NOT_STARTED)


def _dismiss(task: Task) -> None:
    """Dismissing asks for no confirmation, so it applies only to a task that is still suggested."""
    if not task.is_suggested:
        raise Refusal("not_suggested", "This task has been accepted. Delete it from its own page.")
    trash.delete_task(task)


ACTIONS: dict[str, Callable[[Task], None]] = {
    **{f"to:{to}": partial(board.move, to=to) for to in {*board.ColumnName.values, *Status.values}},
    **{f"priority:{each.value}": partial(actions.update_task, priority=each) for each in Priority},
    **{f"snooze:{hours}": partial(_snooze, hours=hours) for hours in SNOOZES.values()},
    "wake": partial(snoozes.snooze, until=None),
    "seen": actions.mark_seen,
    "accept": _accept,
    "dismiss": _dismiss,
    "delete": trash.delete_task,
    "retry": turns.retry_turn,
    "start-anyway": partial(turns.send_message, despite_blockers=True),
}


def do(action: str, ids: Sequence[int]) -> None:
    # Close dependents first. Closing a blocker first would start tasks that are about to be closed.
    for_each(ids, ACTIONS[action], blockers_last=action.removeprefix("to:") in CLOSED_STATUSES)


def for_each(
    ids: Sequence[int], act: Callable[[Task], object], *, blockers_last: bool = False
) -> None:
    """Act on every task, even if some refuse. Then raise one refusal that lists their reasons."""
    refusals, tasks = {}, Task.objects.filter(pk__in=ids).order_by("pk")
    for task in dependencies.in_order(tasks)[::-1] if blockers_last else tasks:
        try:
            act(task)
        except Refusal as refusal:
            if len(ids) == 1:
                raise
            refusals[task] = refusal
    if refusals:
        lines = [f"“{task}”: {refusal.message}" for task, refusal in refusals.items()]
        headline = f"{len(refusals)} of {len(ids)} were left as they were."
        raise Refusal("partly_refused", "\n".join([headline, *lines[:20]]))
