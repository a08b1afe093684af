"""A project's sandbox settings. Only a person may loosen them, since an agent may get a token."""

from collections.abc import Mapping
from typing import Any

from django.http import HttpRequest

from orchestrator.core import db, gate
from orchestrator.core.errors import Refusal
from orchestrator.core.sandbox.policy import Access
from projects import actions
from projects.models import Project

_PATH_FIELDS = {Access.WRITE: "sandbox_writable", Access.READ: "sandbox_readable"}


def checked(
    request: HttpRequest, values: dict[str, Any], project: Project | None = None
) -> dict[str, Any]:
    """These new settings, or a refusal if they loosen the sandbox and no person sent them."""
    if _loosens(project or Project(), values):
        gate.person(request)
    return values


def _loosens(project: Project, values: Mapping[str, Any]) -> bool:
    return (project.sandbox and not values.get("sandbox", True)) or any(
        set(values.get(name, "").splitlines()) - set(getattr(project, name).splitlines())
        for name in _PATH_FIELDS.values()
    )


def allow_path(project: Project, denial: Mapping[str, str]) -> None:
    """Allow the path of a stored `Denial` from now on."""
    if not denial.get("path"):
        raise Refusal("no_path", "There is no one path to allow for this.")
    name = _PATH_FIELDS[Access(denial["access"])]
    with db.write(durable=True):
        project.refresh_from_db()
        paths = dict.fromkeys([*getattr(project, name).splitlines(), denial["path"]])
        actions.update_project(project, **{name: "\n".join(paths)})
