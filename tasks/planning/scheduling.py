"""Starts the tasks whose time has come and whose blockers have ended."""

from collections.abc import Sequence

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from orchestrator.core import db
from tasks import guards
from tasks.actions import update_task
from tasks.guards import Step
from tasks.models import AgentEdit, Dependency, EditState, Status, Task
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


def start_due() -> None:
    for task in _due().order_by("-priority", "pk"):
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
