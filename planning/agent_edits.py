"""An agent's changes to a task. Each is recorded with what it replaced, so it can be reverted."""

from typing import Any

from orchestrator.core import db, events
from orchestrator.core.errors import Refusal
from tasks import actions, dependencies, transcript
from tasks.events import TaskChanged, publish_message
from tasks.models import AgentEdit, EditState, Role, Task, Turn

LABELS = {
    "title": "title",
    "description": "description",
    "priority": "priority",
    "status": "status",
    "depends_on": "blockers",
}


def _values(task: Task, names: Any) -> dict[str, Any]:
    task.refresh_from_db()
    return {
        name: dependencies.blocker_ids(task) if name == "depends_on" else getattr(task, name)
        for name in names
    }


def apply(turn: Turn, task: Task, changes: dict[str, Any]) -> list[str]:
    """Make and record an agent's changes to a task. Returns the fields that changed."""
    is_own = task.pk == turn.task_id
    actions.check_changes(task, changes)
    with db.write(durable=True):
        before = _values(task, changes)
        if task.is_suggested and "status" in changes:
            raise Refusal("not_yours", "Only the person accepts or dismisses a suggestion.")
        untyped = {"is_typed": False} if changes.keys() & {"title", "description"} else {}
        actions.update_task(task, from_its_turn=is_own, **changes, **untyped)
        after = {name: now for name, now in _values(task, changes).items() if now != before[name]}
        if after:
            editor = "Its own agent" if is_own else f"The agent of “{turn.task}”"
            what = ", ".join(LABELS[name] for name in after)
            message = transcript.add(task, Role.EDIT, f"{editor} changed this task's {what}.")
            AgentEdit.objects.create(
                message=message,
                task=task,
                before={name: before[name] for name in after},
                after=after,
                # An edit to a suggestion needs no approval: the person has yet to accept the task.
                state=EditState.KEPT if task.is_suggested else EditState.NEW,
            )
    return list(after)


def keep(edit: AgentEdit) -> None:
    with db.write(durable=True):
        edit.refresh_from_db()
        if edit.state == EditState.NEW:
            _settle(edit, EditState.KEPT)


def revert(edit: AgentEdit) -> None:
    actions.check_changes(edit.task, edit.before)
    with db.write(durable=True):
        edit.refresh_from_db()
        if edit.state == EditState.REVERTED:
            return
        now = _values(edit.task, edit.after)
        if since := [LABELS[name] for name in now if now[name] != edit.after[name]]:
            message = f"Its {', '.join(since)} changed again since, and reverting would undo that."
            raise Refusal("edited_since", message)
        plans: dict[str, Any] = {"start_at": edit.task.start_at, "auto_start": edit.task.auto_start}
        actions.update_task(edit.task, **edit.before)
        actions.update_task(edit.task, **plans)  # reopening a task clears its planned start
        _settle(edit, EditState.REVERTED)


def _settle(edit: AgentEdit, state: EditState) -> None:
    AgentEdit.objects.filter(pk=edit.pk).update(state=state)
    publish_message(edit.task_id, edit.pk)
    events.publish(TaskChanged(edit.task_id))
