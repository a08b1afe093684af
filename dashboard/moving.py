"""Moves a task to another project.

A checkout cannot move to another repository. It stays in the old project under a new task in the
trash, from where it can be restored like any other.
"""

from django.utils import timezone

from orchestrator.core import db, events
from orchestrator.core.errors import Refusal
from orchestrator.core.text import clip
from projects.models import Project, ProjectChanged
from tasks import guards, idle, transcript, trash
from tasks.guards import Operation
from tasks.models import TITLE_LENGTH, Status, Task, TrashState, TurnState
from tasks.places import Place, end_processes_in
from tasks.turns import handoffs
from worktrees.models import Checkout

_SUFFIX = " (before it moved)"


def move_task(
    task: Task, project: Project, *, give_up_checkout: bool = False, waived_by: str = ""
) -> None:
    if project.pk == task.project_id:
        return
    with idle.between_turns(task):
        guards.check(task, Operation.MOVE, waived_by)
        if task.checkout.branch and not give_up_checkout:
            message = "This task has a branch in its repository, and would have to give it up."
            raise Refusal("has_checkout", message)
        guards.prepare(task, Operation.MOVE)
        origin = task.project
        with db.write(durable=True):
            idle.require_idle(task)
            guards.begin(task, Operation.MOVE, waived_by)
            old, left = task.checkout, None
            old.advance_epoch()
            if old.branch:
                # The epoch goes on counting, since the task's reviews are compared with it.
                task.update(checkout=project.checkouts.create(content_epoch=old.content_epoch))
                left = _leave_behind(task, old)
            else:
                old.update(project=project, base_branch="", has_own_base=False)
            task.update(project=project, resume_at=None, issue_url="")
            events.publish(ProjectChanged(origin.pk))
            news = f"Moved here from {origin}."
            if left:
                news += f" Its earlier files are not here; they are in the trash, as “{left}”."
            transcript.notice(task, news, for_agent=bool(left))
        if left:
            end_processes_in(Place(origin, task))
            trash.move_files_to_trash(left)


def _leave_behind(task: Task, checkout: Checkout) -> Task:
    left = checkout.project.tasks.create(
        checkout=checkout,
        title=task.title[: TITLE_LENGTH - len(_SUFFIX)] + _SUFFIX,
        description=task.description,
        status=Status.IN_PROGRESS,
        agent=task.agent,
        permission_mode=task.permission_mode,
        merged_at=task.merged_at,
        trashed_at=timezone.now(),
        trash_state=TrashState.MOVING,
    )
    # With a turn, it counts as started, so a message does not send its whole prompt as new work.
    left.turns.create(state=TurnState.OK, ended_at=left.seen_at)
    news = f"These are the files of “{task}” from before it moved. Its request was:"
    transcript.notice(left, f"{news}\n{clip(task.description, 4000)}", for_agent=True)
    task.update(merged_at=None)
    task.landings.update(task=left)
    task.pull_requests.update(task=left)
    task.turns.update(before=None, after=None)
    task.messages.exclude(undo=None).update(undo=None)
    handoffs.end_session(task, "Moved to another project.")  # a session belongs to its folder
    return left
