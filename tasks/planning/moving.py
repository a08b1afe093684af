"""Moves a task to another project.

A checkout cannot follow it into another repository. It stays behind as a task of its own in the
trash, so all of it can be restored the usual way.
"""

from django.utils import timezone

from orchestrator.core import db, events
from orchestrator.core.errors import Refusal
from projects.models import Project, ProjectChanged
from tasks import guards, transcript
from tasks.guards import Step
from tasks.landing import pull_requests, settling
from tasks.models import Preparation, Role, Status, Task
from tasks.models.task import TITLE_LENGTH
from tasks.places import Place, vacate
from tasks.storage import trash
from tasks.turns import handoffs, lifecycle
from tasks.worktrees import access

_OF_THE_CHECKOUT = (
    *("key", "base_branch", "branch", "worktree", "worktree_ready", "is_prepared"),
    *("is_scrap", "copied_files", "merged_at", "has_own_base", "chosen_branch"),
)
_SUFFIX = " (before it moved)"


def move_task(
    task: Task, project: Project, *, give_up_checkout: bool = False, waived_by: str = ""
) -> None:
    if project.pk == task.project_id:
        return
    with access.between_turns(task):
        guards.check(task, Step.MOVE, waived_by)
        if task.branch and not give_up_checkout:
            message = "This task has a branch in its repository, and would have to give it up."
            raise Refusal("has_checkout", message)
        settling.require_settled(task)
        pull_requests.call_off_auto_merge(task)
        origin = task.project
        with db.write(durable=True):
            lifecycle.require_idle(task)
            guards.take(task, Step.MOVE, waived_by)
            access.advance_epoch(task)
            left = _leave_checkout(task) if task.branch else None
            access.save(task, project=project, base_branch="", has_own_base=False, resume_at=None)
            events.publish(ProjectChanged(origin.pk))
            news = f"Moved here from {origin}."
            if left:
                news += f" Its earlier files are not here; they are in the trash, as “{left}”."
            transcript.add(task, Role.NOTICE, news, for_agent=bool(left))
        if left:
            vacate(Place(origin, task))
            trash.try_to_move(left)


def _leave_checkout(task: Task) -> Task:
    left = task.project.tasks.create(
        title=task.title[: TITLE_LENGTH - len(_SUFFIX)] + _SUFFIX,
        description=task.description,
        status=Status.IN_PROGRESS,
        agent=task.agent,
        permission_mode=task.permission_mode,
        trashed_at=timezone.now(),
        trash_note=trash.NOT_MOVED_YET,
        **{name: getattr(task, name) for name in _OF_THE_CHECKOUT},
    )
    for rows in (
        task.checkpoints,
        task.landings,
        task.pull_requests,
        task.viewed_files,
        task.shared_changes,
    ):
        rows.update(task=left)
    Preparation.objects.filter(task=task).update(task=left)
    task.turns.update(before=None, after=None)
    task.messages.exclude(undo=None).update(undo=None)
    handoffs.end_session(task, "Moved to another project.")  # a session belongs to its folder
    fresh = Task()
    access.save(task, **{name: getattr(fresh, name) for name in _OF_THE_CHECKOUT})
    return left
