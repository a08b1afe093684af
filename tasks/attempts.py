"""One prompt given to several agents or models. They are one row, and one decision."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import Any

from django.db.models import QuerySet

from agents import connections
from orchestrator.core import db
from orchestrator.core.db import RareRows
from orchestrator.core.errors import BadInput, Refusal
from projects.models import Project
from tasks import actions, attempt_groups, commands, dependencies, guards, trash
from tasks.attention import Item, Suppression
from tasks.guards import Attempt, Operation
from tasks.models import Task

_GROUPED = RareRows(Task.objects.filter(first_attempt__isnull=False))
_OF_EACH = ("finished", "ready", "check_failure")  # what the comparison says in their place
_OF_THE_FIRST = ("branch", "auto_start", "start_at")


def create(project: Project, choices: Sequence[Mapping[str, Any]], **values: Any) -> Task:
    """Each of `choices` has an agent, and may have a model. Returns the first attempt."""
    if values.keys() & {"agent", "model", "reasoning"}:
        raise BadInput("invalid", "With attempts, give the agent and the model in each of them.")
    for each in choices:  # so that none is made unless all can be
        connections.settle_choices(project.default_choices, each)
        if values.get("is_typed"):
            commands.require_runnable(project, each["agent"], values.get("description", ""))
    first = actions.create_task(project, **values, **choices[0])
    shared = {name: value for name, value in values.items() if name not in _OF_THE_FIRST}
    others = [actions.create_task(project, **shared, **each) for each in choices[1:]]
    with db.write(durable=True):
        for task in [first, *others] if others else ():
            task.update(first_attempt=first)
    return first


def keep(task: Task) -> None:
    """Move the other attempts to the trash."""
    if not (others := [each for each in task.attempts if each != task]):
        raise Refusal("no_other_attempts", "This task has no other attempts.")
    for other in others:
        guards.check(other, Operation.DELETE)
    dependencies.transfer(others, to=task)
    for other in others:
        trash.delete_task(Task.objects.get(pk=other.pk))


def leave_group(attempt: Attempt) -> None:
    if attempt.operation in (Operation.DELETE, Operation.MOVE):
        attempt_groups.leave(attempt.task)


def to_compare(tasks: QuerySet[Task]) -> Iterator[Item | Suppression]:
    if not (ids := _GROUPED.ids()):
        return
    wanted = set(tasks.filter(pk__in=ids).values_list("pk", flat=True))
    members = Task.objects.for_lists().filter(pk__in=ids).order_by("first_attempt", "pk")
    for first_id, group in groupby(members, lambda task: task.first_attempt_id):
        together = list(group)
        yield from (Suppression(task.pk, kind) for task in together for kind in _OF_EACH)
        if first_id in wanted and all(task.has_come_to_rest for task in together):
            yield Item(
                together[0].pk,
                "attempts",
                "Ready to compare",
                max(task.active_at for task in together),
                "",
                "tasks/attempts.html#item",
                together[0],
                url=together[0].row_url,
            )
