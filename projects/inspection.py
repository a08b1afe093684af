"""Inspects a project's folder: its repository, branches, git hooks and agent settings."""

from pathlib import Path

from django.conf import settings

from agents import registry
from orchestrator.core import git, git_hooks, repository
from orchestrator.core.errors import BadInput, Refusal
from projects.models import Project

_USUAL_BASES = ("main", "master", "trunk", "develop")


def find_repository(path: Path) -> Path:
    """The top folder of the checkout that holds `path`."""
    if not path.exists():
        raise BadInput("no_such_folder", f"There is no folder at {path}.")
    if not path.is_dir():
        raise BadInput("not_a_folder", f"{path} is a file, not a folder.")
    if path.is_relative_to(settings.HOME.worktrees):
        raise BadInput(
            "task_worktree", f"{path} is a task's worktree. Add the project's own folder."
        )
    try:
        return repository.top_level(path.parent if path.name == ".git" else path)
    except git.GitError as error:
        if "not a git repository" in error.detail:
            message = f"{path} is not in a git repository. Run `git init` there first."
        elif "must be run in a work tree" in error.detail:
            if worktree := _main_worktree(path):
                return worktree
            message = (
                f"{path} is a bare repository, which has no files to work on. Clone it instead."
            )
        else:
            message = f"Git cannot read {path}: {error.detail}"
        raise BadInput("not_a_repository", message) from error


def _main_worktree(bare: Path) -> Path | None:
    """A worktree of a bare repository, preferably the one that has the default branch."""
    own = [
        each
        for each in repository.checkouts(bare)[1:]
        if each.path.is_dir() and not each.path.is_relative_to(settings.HOME.path)
    ]
    base = detect_base_branch(bare)
    own.sort(key=lambda each: each.branch != base)
    return repository.top_level(own[0].path) if own else None


def detect_base_branch(folder: Path) -> str:
    """The remote's default branch, else one with a usual name, else the one checked out."""
    branches, current = repository.branches(folder), repository.current_branch(folder)
    remote = repository.symbolic_target(folder, "refs/remotes/origin/HEAD") or ""
    likely = [
        remote.removeprefix("refs/remotes/origin/"),
        current if current in _USUAL_BASES else None,
        *_USUAL_BASES,
        current,
        *branches,
    ]
    return next((name for name in likely if name and name in branches), current or "main")


def require_branch_name(name: str) -> None:
    ref = repository.branch_ref(name)
    is_refused = name.startswith(("-", "refs/")) or name in ("HEAD", "@")
    if is_refused or git.run(Path("/"), "check-ref-format", ref, accept=(0, 1)).status:
        raise BadInput(
            "bad_branch_name",
            f"Git does not take “{name}” as a branch's name. Use letters, digits, - and /.",
        )


def base_tip(project: Project, branch: str) -> str:
    """The commit at the tip of `branch`, or a refusal that says what is wrong with the project."""
    folder = project.folder
    if not (folder / ".git").exists():
        raise Refusal(
            "repository_missing",
            f"There is no repository at {folder} any more. If it has moved, "
            "give its new folder in the project's settings.",
        )
    if tip := repository.branch_tip(folder, branch):
        return tip
    if not repository.branches(folder):
        raise Refusal(
            "no_commits",
            "This repository has no commits yet, so there is nothing for a task to branch from. "
            "Commit in it yourself, or let Orchestrator make an empty first commit.",
        )
    raise Refusal(
        "no_base_branch",
        f"The base branch “{branch}” no longer exists. Choose another in the project's settings.",
    )


def base_choices(project: Project, keeping: str = "") -> list[str]:
    """The branches to offer as a base, the project's own first.

    That one and `keeping` are listed even if deleted, or saving a form would silently change them.
    """
    folder, others = project.folder, []
    if (folder / ".git").exists():
        others = [*repository.branches(folder), *sorted(repository.remote_branches(folder))]
    return list(dict.fromkeys([project.base_branch, keeping or project.base_branch, *others]))


def hooks(project: Project) -> git_hooks.Hooks:
    """The git hooks of the person's checkout. A worktree may lack them, or an agent edit them."""
    return git_hooks.find_hooks(project.folder, skipped=project.skip_git_hooks)


def problem(project: Project) -> Refusal | None:
    """Why no task could start in this project now."""
    try:
        base_tip(project, project.base_branch)
    except Refusal as refusal:
        return refusal
    return None


def agent_settings(project: Project) -> list[str]:
    """The repository's own agent hooks and settings, which run only if it is trusted."""
    return [name for name in settings_paths() if (project.folder / name).exists()]


def settings_paths() -> list[str]:
    names = (name for driver in registry.available() for name in driver.capabilities.settings_paths)
    return list(dict.fromkeys(names))
