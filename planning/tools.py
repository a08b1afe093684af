"""The tools with which a task's agent reads, files and edits its project's tasks."""

import json
from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet

from agents import tools
from agents.tools import Call, Tool
from orchestrator.core import api
from orchestrator.core.lookup import find
from orchestrator.core.text import first_line
from planning import agent_edits, suggestions
from tasks import dependencies
from tasks.forms import EditTaskForm, NewTaskForm
from tasks.models import CLOSED_STATUSES, Priority, Status, Task
from tasks.tools import turn_of

LIST_SIZE = 100

ID = {"type": "integer", "minimum": 1}
FIELDS: dict[str, Any] = {
    "title": {"type": "string", "minLength": 1},
    "description": {"type": "string", "description": "All that an agent needs in order to do it."},
    "priority": {"type": "string", "enum": [each.name.lower() for each in Priority]},
    "dependsOn": {"type": "array", "items": ID, "description": "The ids of tasks to finish first."},
}
LIST_FILTERS: dict[str, Any] = {
    "status": {"type": "string", "enum": Status.values, "description": "Default: all open ones."},
    "before": {**ID, "description": "Only those with a lower id, for the next page."},
}


def fields_in(arguments: Mapping[str, Any], *more: str) -> dict[str, Any]:
    """Keep only the fields that an agent may set. Others, such as the mode, are dropped."""
    return {name: arguments[name] for name in (*FIELDS, *more) if name in arguments}


def listed(tasks: QuerySet[Task], arguments: Mapping[str, Any]) -> str:
    wanted = [arguments["status"]] if "status" in arguments else {*Status} - {*CLOSED_STATUSES}
    tasks = tasks.filter(status__in=wanted, pk__lt=arguments.get("before", 2**62))
    found = [
        {
            "id": task.pk,
            "projectId": task.project_id,
            "title": task.title,
            "about": first_line(task.description, 200),
            "status": task.status,
            "priority": Priority(task.priority).name.lower(),
            "dependsOn": dependencies.blocker_ids(task),
        }
        for task in tasks.prefetch_related("dependencies").order_by("-pk")[:LIST_SIZE]
    ]
    return json.dumps(found, ensure_ascii=False)


def _list(call: Call) -> str:
    task = turn_of(call).task
    return f"Your own task is {task.pk}.\n{listed(task.project.tasks.all(), call.arguments)}"


def _suggest(call: Call) -> str:
    turn, values = turn_of(call), api.validate(fields_in(call.arguments), NewTaskForm)
    task = suggestions.file(turn.task.project, turn, **values)
    return f"Filed as task {task.pk}. It waits for the person to accept it."


def _update(call: Call) -> str:
    turn = turn_of(call)
    task = find(turn.task.project.tasks.all(), call.arguments.get("taskId", turn.task_id))
    changes = api.validate(fields_in(call.arguments, "status"), EditTaskForm, partial=True)
    if agent_edits.apply(turn, task, changes):
        return f"Task {task.pk} is changed. The person is shown the edit, and can revert it."
    return f"Task {task.pk} was already so."


TOOLS = [
    Tool(
        tools.spec(
            "suggest_task",
            "File a separate task in this project, for the person to accept or dismiss. Ask them "
            "before you file one, unless they have asked you to plan or break down work.",
            ["title"],
            **FIELDS,
        ),
        tools.blocking(_suggest),
        writes_own_entry=True,
    ),
    Tool(
        tools.spec(
            "update_task",
            "Change a task of this project; by default your own. Give only what is to change. "
            "Do not mark your own task done: that happens when its work lands.",
            taskId=ID,
            status={"type": "string", "enum": Status.values[1:]},
            **FIELDS,
        ),
        tools.blocking(_update),
    ),
    Tool(
        tools.spec(
            "list_tasks",
            f"This project's tasks, the newest {LIST_SIZE}. Look before you file one twice.",
            **LIST_FILTERS,
        ),
        tools.blocking(_list),
    ),
]
