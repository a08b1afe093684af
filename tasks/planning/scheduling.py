"""Starts the tasks whose time has come and whose blockers have ended."""

from collections.abc import Iterator, Sequence

from django.db.models import Count, Exists, F, IntegerField, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce
from django.utils import timezone

from orchestrator.core import db
from orchestrator.core.shortcuts import only_if_any
from projects.models import Project
from tasks import guards
from tasks.actions import update_task
from tasks.attention.items import Wait
from tasks.guards import Step
from tasks.models import AgentEdit, Dependency, EditState, Status, Task, Turn
from tasks.models.task import UNSTARTED_STATUSES
from tasks.planning import dependencies
from tasks.turns import actions as turns
from tasks.turns import lifecycle
from tasks.worktrees import access


def _due() -> QuerySet[Task]:
    planned = Q(start_at__lte=timezone.now()) | Q(auto_start=True, start_at=None)
    unmet = Dependency.objects.unmet().filter(task=OuterRef("pk"))
    # An agent's edit of it or of a blocker starts nothing until the person has kept that edit.
    edited = Q(task=OuterRef("pk")) | Q(task__dependents__task=OuterRef("pk"))
    unreviewed = AgentEdit.objects.filter(edited, state=EditState.NEW, task__trashed_at=None)
    return Task.objects.filter(
        planned, ~Exists(unmet), ~Exists(unreviewed), status=Status.NOT_STARTED
    )


def _full_projects() -> QuerySet[Project]:
    """Those whose cap on unreviewed work is reached.

    A stack counts once: by its bottom task, or once that has landed, by that landing.
    """
    awaiting = Task.objects.filter(
        ~Exists(Turn.objects.live().filter(task=OuterRef("pk"))),
        project=OuterRef("pk"),
        status__in=(Status.IN_PROGRESS, Status.IN_REVIEW),
    ).filter(Q(stack_base="") | Q(inherited_landing__isnull=False))
    stacks = Count(
        Coalesce(-F("inherited_landing"), "pk", output_field=IntegerField()), distinct=True
    )
    count = awaiting.order_by().values("project").annotate(count=stacks).values("count")
    return Project.objects.filter(most_unreviewed__gt=0, most_unreviewed__lte=Subquery(count))


def held_starts(tasks: QuerySet[Task]) -> Iterator[Wait]:
    held = _due().filter(pk__in=tasks, project__in=_full_projects()).values_list("pk", flat=True)
    return (Wait(pk, "Starts once fewer tasks await you") for pk in held)


@only_if_any(Task.objects.filter(Q(auto_start=True) | Q(start_at__isnull=False)))
def start_due() -> None:
    for task in _due().exclude(project__in=_full_projects()).order_by("-priority", "pk"):
        dependencies.revalidate(task)
        with db.write(durable=True):
            # The person may have started or changed it since the list was read.
            current = _due().filter(pk=task.pk).first()
            if current and guards.objection(current, Step.START):
                access.save(current, auto_start=False, start_at=None)  # something else starts it
            elif current:
                turns.add_opening(current)
                lifecycle.begin(current)


def start_one_after_another(ids: Sequence[int]) -> None:
    """Each when the one before it is done, and so from a base that has its work."""
    with db.write(durable=True):
        tasks = Task.objects.filter(pk__in=ids, status__in=UNSTARTED_STATUSES)
        previous: list[int] = []
        for task in dependencies.in_order(tasks):
            blockers = [*dependencies.blocker_ids(task), *previous]
            update_task(task, status=Status.NOT_STARTED, depends_on=blockers, auto_start=True)
            previous = [task.pk]
