"""Making and editing tasks. Talking to one is in `tasks.turns`, landing one in `tasks.landing`."""

from typing import Any

from agents import connections, registry
from orchestrator.core import db, events
from orchestrator.core.errors import BadInput
from projects import inspection
from projects.models import Project
from tasks import transcript
from tasks.events import TaskChanged
from tasks.models import Role, Status, Task, WorktreePreferences
from tasks.turns import cards, handoffs, lifecycle
from tasks.worktrees import access


def create_task(
    project: Project,
    *,
    title: str,
    description: str = "",
    agent: str = "",
    permission_mode: str = "",
    base_branch: str = "",
    **choices: str,
) -> Task:
    """`choices` are the model and the reasoning level, where they are not the project's."""
    driver = registry.get(agent or project.default_agent)
    if base_branch:
        inspection.require_branch(project.folder, base_branch)
    defaults = (project.default_agent, project.default_model, project.default_reasoning)
    choices = connections.settle_choices(defaults, {"agent": driver.id, **choices})
    with db.write(durable=True):
        task = project.tasks.create(
            title=title,
            description=description,
            agent=driver.id,
            base_branch=base_branch,
            permission_mode=permission_mode or project.default_mode,
            **choices,
        )
        events.publish(TaskChanged(task.pk))
    return task


def update_task(task: Task, **changes: Any) -> None:
    """Another agent takes over from a summary. Other choices apply from the next turn."""
    if (base := changes.pop("base_branch", "")) and base != (
        task.base_branch or task.project.base_branch
    ):
        retarget(task, base)
    changes |= connections.settle_choices((task.agent, task.model, task.reasoning), changes)
    with db.write(durable=True):
        task.refresh_from_db()
        changes = {name: value for name, value in changes.items() if getattr(task, name) != value}
        if changes.keys() & {"status", "agent"}:
            lifecycle.require_idle(task)
            changes["resume_at"] = None
        if "agent" in changes:
            handoffs.end_session(
                task, f"Handed from {task.agent_label} to {registry.label(changes['agent'])}."
            )
        if changes.get("status") in (Status.DONE, Status.CANCELLED):
            cards.withdraw_open(task)
        Task.objects.filter(pk=task.pk).update(**changes)
        events.publish(TaskChanged(task.pk))


def retarget(task: Task, base_branch: str) -> None:
    """The branch is not rewritten, so the diff then shows all that the new base lacks."""
    inspection.require_branch(task.project.folder, base_branch)
    if base_branch == task.branch:
        raise BadInput("own_branch", "A task cannot land on its own branch.")
    with access.between_turns(task):
        access.save(task, base_branch=base_branch)
        if task.branch:
            transcript.add(
                task, Role.NOTICE, f"This task now lands on {base_branch}.", for_agent=True
            )


def save_worktree_preferences(**values: Any) -> None:
    with db.write(durable=True):
        WorktreePreferences.objects.update_or_create(pk=1, defaults=values)
