"""Decides when to write a project's recap automatically."""

from datetime import timedelta

from django.db.models import Max
from django.utils import timezone

from planning import writeups
from planning.models import Automation, RecapMode, WriteupKind
from projects.models import Project
from tasks import budgets
from tasks.models import Turn

# A shorter break needs no recap, and each one costs tokens.
QUIET_FOR = timedelta(hours=2)


def sweep() -> None:
    if _allows(RecapMode.AUTOMATIC):
        for project in Project.objects.all():
            _request_if_due(project)


def on_open(project: Project) -> None:
    if _allows(RecapMode.AUTOMATIC, RecapMode.ON_OPEN):
        _request_if_due(project)


def _allows(*modes: RecapMode) -> bool:
    chosen = Automation.current()
    is_wanted = chosen.background_jobs and chosen.recap_mode in modes
    return is_wanted and not ((budget := budgets.of_today()) and budget.is_reached)


def _request_if_due(project: Project) -> None:
    """Request one recap for each period of work, so that no sweep retries a failed one."""
    turns = Turn.objects.filter(task__project=project, task__trashed_at=None)
    active_at = project.tasks.exclude(checkout__branch="").aggregate(last=Max("active_at"))["last"]
    if not active_at or active_at > timezone.now() - QUIET_FOR or turns.live().exists():
        return
    last = writeups.latest(project, WriteupKind.RECAP)
    if last is None or last.requested_at < active_at:
        writeups.request(project, WriteupKind.RECAP)
