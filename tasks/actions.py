"""Creates and edits tasks. Messages and turns are in `tasks.turns`."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.utils import timezone

from agents import connections, registry
from orchestrator.core import db
from orchestrator.core.errors import BadInput, Refusal
from projects import base_branches
from projects.models import Project
from tasks import commands, dependencies, guards, idle, statuses, transcript
from tasks.guards import Operation
from tasks.models import CLOSED_STATUSES, UNSTARTED_STATUSES, Status, Task
from tasks.turns import handoffs
from worktrees import branch_names, checkouts, repair


def create_task(
    project: Project,
    *,
    title: str,
    description: str = "",
    agent: str = "",
    permission_mode: str = "",
    base_branch: str = "",
    branch: str = "",
    depends_on: Sequence[int] = (),
    **more: Any,
) -> Task:
    """The model and the reasoning level are the project's, unless `more` has them."""
    driver = registry.get(agent or project.default_agent)
    if base_branch:
        base_branch = base_branches.local_branch(project.folder, base_branch)
    if branch:
        branch_names.require_free(project, branch)
    if more.get("is_typed"):
        commands.require_runnable(project, driver.id, description)
    more |= connections.settle_choices(project.default_choices, {"agent": driver.id, **more})
    with db.write(durable=True):
        checkout = project.checkouts.create(
            base_branch=base_branch,
            chosen_branch=branch,
            has_own_base=base_branch not in ("", project.base_branch),
        )
        task = project.tasks.create(
            checkout=checkout,
            title=title,
            description=description,
            agent=driver.id,
            permission_mode=permission_mode or project.default_mode,
            **more,
        )
        dependencies.replace(task, depends_on)
        task.announce()
    return task


def update_task(task: Task, *, from_its_turn: bool = False, **changes: Any) -> None:
    """Apply edits. A new agent starts from a handoff; other choices apply from the next turn."""
    if (base := changes.pop("base_branch", "")) and base != (
        task.checkout.base_branch or task.project.base_branch
    ):
        retarget(task, base)
    if (name := changes.pop("branch", task.checkout.branch_name)) != task.checkout.branch_name:
        name_branch(task, name)
    check_changes(task, changes)
    if (
        "description" in changes
        and changes.get("is_typed", task.is_typed)
        and not task.turns.exists()
    ):
        commands.require_runnable(
            task.project, changes.get("agent", task.agent), changes["description"]
        )
    changes |= connections.settle_choices((task.agent, task.model, task.reasoning), changes)
    with db.write(durable=True):
        task.refresh_from_db()
        if "depends_on" in changes:
            dependencies.replace(task, changes.pop("depends_on"))
        changes = {name: value for name, value in changes.items() if getattr(task, name) != value}
        if changes.get("start_at") or changes.get("auto_start"):
            if task.turns.exists():
                raise Refusal("already_started", "This task has already started.")
            if task.is_suggested:  # planning a suggestion's start accepts it
                changes.setdefault("status", Status.NOT_STARTED)
        if changes.keys() & {"status", "agent"} and not from_its_turn:
            idle.require_idle(task)
            changes["resume_at"] = None
        if "agent" in changes:
            handoffs.end_session(
                task, f"Handed from {task.agent_label} to {registry.label(changes['agent'])}."
            )
        if "status" in changes:
            changes |= _change_status(task, changes.pop("status"))
        Task.objects.filter(pk=task.pk).update(**changes)
        statuses.announce(task)


def check_changes(task: Task, changes: Mapping[str, Any]) -> None:
    """Check a status change. If `update_task` will run in a transaction, call this before it."""
    if changes.get("status") in CLOSED_STATUSES and changes["status"] != task.status:
        guards.check(task, Operation.CLOSE)
        if changes["status"] == Status.CANCELLED:
            guards.prepare(task, Operation.CANCEL)


def _change_status(task: Task, status: str) -> dict[str, Any]:
    """Change the status for the person or an agent. Returns other fields to update with it."""
    if status in UNSTARTED_STATUSES and task.turns.exists():
        raise Refusal("already_started", "This task has already started.")
    if status in CLOSED_STATUSES:
        guards.begin(task, Operation.CLOSE)
        if status == Status.CANCELLED:
            guards.begin(task, Operation.CANCEL)
    elif task.is_closed:
        guards.begin(task, Operation.REOPEN)
        task.checkout.advance_epoch()
    statuses.set_status(task, status)
    is_reopened = task.is_closed and status not in CLOSED_STATUSES
    plans = dependencies.planned_start_changes(task) if is_reopened else {}
    # Whoever moves a task has seen it.
    return {"active_at": timezone.now(), "seen_at": timezone.now(), **plans}


def retarget(task: Task, base_branch: str) -> None:
    """Change the base. The branch is not rewritten, so the diff shows all the new base lacks."""
    base_branch = base_branches.local_branch(task.project.folder, base_branch)
    if base_branch == task.checkout.branch:
        raise BadInput("own_branch", "A task cannot land on its own branch.")
    with idle.between_turns(task):
        guards.prepare(task, Operation.CHANGE_BASE)
        task.checkout.advance_epoch()
        task.checkout.update(
            base_branch=base_branch, has_own_base=base_branch != task.project.base_branch
        )
        with db.write():  # a new base changes each file's diff
            task.checkout.viewed_files.all().delete()
        if task.checkout.branch:
            transcript.notice(task, f"This task now lands on {base_branch}.", for_agent=True)


def name_branch(task: Task, name: str) -> None:
    """Name or rename the branch. An empty name means the default, or no change if it exists."""
    with idle.between_turns(task):
        if not task.checkout.branch:
            if name:
                branch_names.require_free(task.project, name, but=task.checkout)
            task.checkout.update(chosen_branch=name)
        elif name:
            if task.checkout.has_files:
                repair.ensure(task.checkout)  # which follows a rename made with plain git
            checkouts.ensure_branch(task.checkout)
            if name != task.checkout.branch:
                branch_names.rename(task.checkout, name)


def mark_seen(task: Task) -> None:
    task.update(seen_at=timezone.now())
