"""Creates what the person asks for in the new-task form, or through its route."""

from typing import Any

from projects.models import Project
from tasks import actions, attempts, forks
from tasks.models import Task


def create(project: Project, **values: Any) -> Task:
    choices, copy_changes = values.pop("attempts", None), values.pop("copy_changes", False)
    if session_id := values.pop("import_session", ""):
        given = {name: value for name, value in values.items() if value or name != "title"}
        return forks.import_session(project, session_id, copy_changes=copy_changes, **given)
    if choices:
        return attempts.create(project, choices, is_typed=True, **values)
    return actions.create_task(project, is_typed=True, **values)
