from collections.abc import Callable
from pathlib import Path
from typing import Any

from agents import connections
from agents.contract import Mode
from orchestrator.core import commits, db, events, git, repository
from orchestrator.core.errors import Refusal
from projects import base_branches, inspection
from projects.models import NAME_LENGTH, Project, ProjectChanged

# Hooks that are called with a project after its base branch has been set and stored.
AFTER_BASE_CHANGE: list[Callable[[Project], None]] = []


def add_project(
    path: Path,
    *,
    name: str = "",
    base_branch: str = "",
    context: str = "",
    default_agent: str = "",
    default_mode: str = "",
    trusted: bool = False,
    **settings: Any,
) -> tuple[Project, bool]:
    """The project for the repository that holds `path`, and whether it is new."""
    folder = inspection.find_repository(path)
    if known := Project.objects.filter(path=str(folder)).first():
        return known, False
    if base_branch:
        base_branch = base_branches.local_branch(folder, base_branch)
    if prefix := settings.get("branch_prefix"):
        inspection.require_branch_name(f"{prefix}1-task")
    given = {
        "name": name,
        "base_branch": base_branch,
        "context": context,
        "default_agent": default_agent,
        "default_mode": default_mode,
    }
    values = {key: value for key, value in given.items() if value} | {"trusted": trusted} | settings
    # A project in the trash is restored with its settings, but its tasks stay in the trash.
    if trashed := Project.with_trash.filter(path=str(folder)).first():
        if not base_branch and trashed.base_branch not in repository.branches(folder):
            trashed.base_branch = values["base_branch"] = inspection.detect_base_branch(folder)
        update_project(trashed, trashed_at=None, **values)
        return trashed, True
    values = {
        "name": folder.name[:NAME_LENGTH] or "/",
        "base_branch": base_branch or inspection.detect_base_branch(folder),
        "default_agent": default_agent or connections.preferred_agent(),
        "default_mode": Mode.AUTO.value,
        **values,
    }
    with db.write(durable=True):
        project, _ = Project.with_trash.update_or_create(path=str(folder), defaults=values)
        events.publish(ProjectChanged(project.pk))
    return project, True


def update_project(project: Project, **changes: Any) -> None:
    if (path := changes.pop("path", None)) and path != project.folder:
        changes["path"] = project.path = str(_moved_repository(project, path))
    if changes.get("base_branch", project.base_branch) != project.base_branch:
        changes["base_branch"] = base_branches.local_branch(project.folder, changes["base_branch"])
    if changes.get("branch_prefix", project.branch_prefix) != project.branch_prefix:
        inspection.require_branch_name(f"{changes['branch_prefix']}1-task")
    current = project.default_choices
    changes |= connections.settle_choices(current, changes, prefix="default_")
    with db.write(durable=True):
        Project.with_trash.filter(pk=project.pk).update(**changes)
        events.publish(ProjectChanged(project.pk))
    project.refresh_from_db()
    if "base_branch" in changes:
        for hook in AFTER_BASE_CHANGE:
            hook(project)


def _moved_repository(project: Project, path: Path) -> Path:
    if (project.folder / ".git").exists():
        message = f"The repository is still at {project.folder}. Add {path} as another project."
        raise Refusal("repository_present", message)
    folder = inspection.find_repository(path)
    if Project.with_trash.filter(path=str(folder)).exists():
        raise Refusal("already_a_project", f"{folder} already belongs to another project.")
    return folder


def make_first_commit(project: Project) -> None:
    """Give an empty repository a commit with no files. Its files and index are not touched."""
    folder = project.folder
    if repository.branches(folder):
        raise Refusal("has_commits", "This repository already has a commit.")
    empty_tree = git.run(folder, "mktree").text
    hooks = inspection.hooks(project)
    messages = ["Initial commit", "chore: initial commit"]
    commit = commits.commit_tree(folder, empty_tree, [], messages, hooks=hooks)
    git.run(folder, "update-ref", repository.branch_ref(project.base_branch), commit, "")
    with db.write():
        events.publish(ProjectChanged(project.pk))
