"""Starts the tasks whose time has come and whose blockers have ended."""

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from orchestrator.core import db
from tasks.models import AgentEdit, Dependency, EditState, Status, Task
from tasks.planning import dependencies
from tasks.turns import actions as turns
from tasks.turns import lifecycle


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
            if current := _due().filter(pk=task.pk).first():
                turns.add_opening(current)
                lifecycle.begin(current)
