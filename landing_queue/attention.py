from collections.abc import Iterator

from django.db.models import QuerySet

from landing_queue.models import Entry
from orchestrator.core.shortcuts import only_if_any
from tasks.attention.items import Item, Settled, Wait
from tasks.models import Task


@only_if_any(Entry.objects.troubled())
def failed_landings(tasks: QuerySet[Task]) -> Iterator[Item]:
    for entry in Entry.objects.troubled().filter(task__in=tasks):
        yield Item(
            entry.task_id,
            "landing_failure",
            "Confirm to land" if entry.error_code == "confirm_carry" else "Did not land",
            entry.changed_at,
            entry.error,
            "landing_queue/parts.html#item",
            entry,
            covers="chain_review",
        )


@only_if_any(Entry.objects.queued())
def queued_chains(tasks: QuerySet[Task]) -> Iterator[Settled]:
    queued = Entry.objects.queued().filter(task__in=tasks)
    return (Settled(pk, "chain_review") for pk in queued.values_list("task", flat=True))


@only_if_any(Entry.objects.queued())
def queued_landings(tasks: QuerySet[Task]) -> Iterator[Wait]:
    for entry in Entry.objects.queued().filter(task__in=tasks):
        yield Wait(entry.task_id, entry.error or f"In the queue for {entry.base_branch}")
