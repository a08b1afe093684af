"""Names a task's branch and its worktree, by the project's prefix or as the person chooses."""

import itertools
from collections.abc import Collection, Iterator
from pathlib import Path

from django.conf import settings
from django.utils.text import slugify

from orchestrator.core import db, git, repository
from orchestrator.core.errors import Refusal
from projects import inspection
from projects.models import Project
from tasks import transcript
from tasks.models import Role, Task
from tasks.worktrees import access

_SLUG_LENGTH = 40


def free_names(task: Task) -> dict[str, str]:
    """Names that nothing else uses: another instance may have a task with this number."""
    words = slugify(task.title)[: _SLUG_LENGTH + 1]
    slug = (words.rpartition("-")[0] or words) if len(words) > _SLUG_LENGTH else words
    parent = settings.HOME.worktrees / f"{task.project_id}-{slugify(task.project.name)[:30]}"
    stem = f"{task.pk}-{slug or 'task'}"
    taken = _taken(task.project, but=task)
    wanted = task.chosen_branch or task.project.branch_prefix + stem
    # Git keeps a branch as a file, so the branch `orch` rules out every `orch/…`.
    while blocking := next((each for each in taken if wanted.startswith(f"{each}/")), None):
        wanted = wanted.replace(blocking, f"{blocking}-tasks", 1)

    def endings() -> Iterator[str]:
        return itertools.chain([""], (f"-{number}" for number in itertools.count(2)))

    branch = next(wanted + end for end in endings() if not _clash(wanted + end, taken))
    others = Task.with_trash.exclude(pk=task.pk).filter(worktree__startswith=str(parent / stem))
    promised, folders = (
        set(others.values_list("worktree", flat=True)),
        (parent / (stem + end) for end in endings()),
    )
    folder = next(each for each in folders if str(each) not in promised and not each.exists())
    return {"branch": branch, "worktree": str(folder)}


def require_free(project: Project, name: str, but: Task | None = None) -> None:
    inspection.require_branch_name(name)
    own = {but.branch} if but else set()
    if other := _clash(name, _taken(project, but) - own):
        cause = "is taken" if other == name else f"cannot stand beside the branch “{other}”"
        raise Refusal("branch_taken", f"The branch name “{name}” {cause}. Choose another.")


def _taken(project: Project, but: Task | None) -> set[str]:
    """A task in the trash will want its own back, and a push would add to a remote's namesake."""
    others = Task.with_trash.filter(project=project).exclude(pk=but.pk if but else 0)
    promised = itertools.chain(*others.values_list("branch", "chosen_branch"))
    folder = project.folder
    return {*repository.branches(folder), *repository.remote_branches(folder), *promised} - {""}


def _clash(name: str, taken: Collection[str]) -> str | None:
    nested = (
        each for each in taken if f"{each}/".startswith(f"{name}/") or name.startswith(f"{each}/")
    )
    return next(nested, None)


def rename(task: Task, name: str) -> None:
    """Call it between turns, with the task's branch in place."""
    if _is_pushed(task):
        raise Refusal("pushed", f"{task.branch} has been pushed, so its name stays.")
    require_free(task.project, name, but=task)
    git.run(task.project.folder, "branch", "--move", "--", task.branch, name)
    _record(task, name)


def follow_rename(task: Task, name: str) -> bool:
    """Whether the task's branch was given that name with plain git. The task then takes it too."""
    folder = task.project.folder
    if repository.branch_tip(folder, task.branch) or not _was_named(folder, name, task.branch):
        return False
    if task.pull_requests.exists():
        return False
    _record(task, name)
    return True


def _was_named(folder: Path, branch: str, old_name: str) -> bool:
    asked = (
        "--walk-reflogs",
        "--no-show-signature",
        "--format=%gs",
        repository.branch_ref(branch),
        "--",
    )
    return f"renamed {repository.branch_ref(old_name)} to " in git.run(folder, "log", *asked).text


def _is_pushed(task: Task) -> bool:
    return task.pull_requests.exists() or task.branch in repository.remote_branches(
        task.project.folder
    )


def _record(task: Task, name: str) -> None:
    with db.write(durable=True):
        Task.with_trash.filter(project=task.project, base_branch=task.branch).update(
            base_branch=name
        )
        transcript.add(task, Role.NOTICE, f"{task.branch} is now called {name}.", for_agent=True)
        access.save(task, branch=name, chosen_branch=name)
