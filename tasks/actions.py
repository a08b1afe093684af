"""Making and editing tasks. Talking to one is in `tasks.turns`, landing one in `tasks.landing`."""

from typing import Any

from agents import registry
from orchestrator.core import db, events
from orchestrator.core.errors import Refusal
from projects.models import Project
from tasks.events import TaskChanged
from tasks.models import Status, Task
from tasks.turns import cards


def create_task(
    project: Project,
    *,
    title: str,
    description: str = "",
    agent: str = "",
    permission_mode: str = "",
) -> Task:
    driver = registry.get(agent or project.default_agent)
    with db.write(durable=True):
        task = project.tasks.create(
            title=title,
            description=description,
            agent=driver.id,
            permission_mode=permission_mode or project.default_mode,
        )
        events.publish(TaskChanged(task.pk))
    return task


def update_task(task: Task, **changes: Any) -> None:
    with db.write(durable=True):
        task.refresh_from_db()
        changes = {name: value for name, value in changes.items() if getattr(task, name) != value}
        if changes.keys() & {"status", "agent"} and task.turns.live().exists():
            raise Refusal(
                "turn_running", "The agent is working. Stop it, or wait for it to finish."
            )
        if "agent" in changes and task.session:
            raise Refusal("agent_fixed", f"This task's conversation is with {task.agent_label}.")
        if changes.get("status") in (Status.DONE, Status.CANCELLED):
            cards.withdraw_open(task)
        Task.objects.filter(pk=task.pk).update(**changes)
        events.publish(TaskChanged(task.pk))
