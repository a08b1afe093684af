"""Creates what the person asks for in the new-task form, or through its route."""

from typing import Any

from projects.models import Project
from tasks import actions, attempts, forks, issues
from tasks.models import Task


def create(project: Project, **values: Any) -> Task:
    copy_changes, issue = values.pop("copy_changes", False), values.pop("issue", "")
    if session_id := values.pop("import_session", ""):
        values.pop("attempts", None)
        given = {name: value for name, value in values.items() if value or name != "title"}
        return forks.import_session(project, session_id, copy_changes=copy_changes, **given)
    if not issue:
        return _create(project, is_typed=True, **values)
    own_words = (values.get("title", ""), values.get("description", ""))
    with issues.as_task(project, issue, *own_words) as fields:
        return _create(project, **values | fields)


def _create(project: Project, **values: Any) -> Task:
    if choices := values.pop("attempts", None):
        return attempts.create(project, choices, **values)
    return actions.create_task(project, **values)
