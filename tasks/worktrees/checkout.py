"""Gives a task its branch and worktree, and proves that they are sound before any use."""

import itertools
import shutil
from contextlib import AbstractContextManager
from pathlib import Path

from django.conf import settings
from django.utils.text import slugify

from orchestrator.core import db, events, git, locks, repository
from orchestrator.core.errors import Refusal
from projects import inspection
from tasks import transcript
from tasks.events import TaskChanged
from tasks.models import Role, Task

BRANCH_FOLDER = "orch"
_SLUG_LENGTH = 40


def ensure(task: Task) -> None:
    """Return only if the task's own worktree stands ready."""
    if not task.worktree_ready or not task.folder.exists():
        try:
            _create(task)
        except (OSError, git.GitError) as error:
            _discard_unready(task)
            message = f"The task's worktree could not be made, so no agent was started.\n{error}"
            raise Refusal("no_worktree", message) from error
    verify(task)


def verify(task: Task) -> None:
    """Git searches parent folders, so a damaged worktree could pass for another repository."""
    if not task.folder.is_dir():
        message = f"The worktree at {task.folder} is gone. The next message makes it again."
        raise Refusal("worktree_missing", message)
    try:
        is_sound = repository.top_level(task.folder) == task.folder.resolve() and (
            repository.common_dir(task.folder) == repository.common_dir(task.project.folder)
        )
    except git.GitError:
        is_sound = False
    if not is_sound:
        raise Refusal(
            "worktree_broken",
            f"{task.folder} is no longer a worktree of {task.project.folder}. Its files are "
            "untouched; `git worktree repair` in the project may mend it.",
        )


def base_tip(task: Task) -> str:
    """A task whose base branch is gone, as after a rename, follows its project's."""
    project = task.project
    try:
        return inspection.base_tip(project, task.base_branch or project.base_branch)
    except Refusal:
        tip = inspection.base_tip(project, project.base_branch)
    news = f"{task.base_branch} no longer exists, so this task now lands on {project.base_branch}."
    transcript.add(task, Role.NOTICE, news)
    _save(task, base_branch=project.base_branch)
    return tip


def git_paths_for_commits(task: Task) -> tuple[Path, ...]:
    """What `git commit` writes outside the worktree. The base branch is not among it."""
    common = repository.common_dir(task.folder)
    branches = repository.branch_ref(task.branch.partition("/")[0])
    shared = ("objects", branches, f"logs/{branches}")
    for name in shared:
        (common / name).mkdir(parents=True, exist_ok=True)  # packing refs removes empty folders
    return (repository.git_dir(task.folder), *(common / name for name in shared))


def _create(task: Task) -> None:
    project = task.project
    start = base_tip(task)
    if not task.branch:
        _save(task, **_free_names(task))
    _save(task, base_branch=task.base_branch or project.base_branch, worktree_ready=False)
    _discard_unready(task)
    task.folder.parent.mkdir(parents=True, exist_ok=True)
    with _worktree_list_lock(task):
        if not repository.branch_tip(project.folder, task.branch):
            git.run(project.folder, "branch", "--no-track", task.branch, start)
        git.run(project.folder, "worktree", "add", "--no-checkout", task.worktree, task.branch)
    git.run(task.folder, "reset", "--hard", "--no-recurse-submodules", timeout=git.SLOW_SECONDS)
    _run_checkout_hook(task)
    _save(task, worktree_ready=True)


def _free_names(task: Task) -> dict[str, str]:
    """Names that nothing else uses: another instance may have a task with this number."""
    words = slugify(task.title)[: _SLUG_LENGTH + 1]
    slug = (words.rpartition("-")[0] or words) if len(words) > _SLUG_LENGTH else words
    parent = settings.HOME.worktrees / f"{task.project_id}-{slugify(task.project.name)[:30]}"
    taken = repository.branches(task.project.folder)
    prefix = f"{BRANCH_FOLDER}-tasks/" if BRANCH_FOLDER in taken else f"{BRANCH_FOLDER}/"
    stem = f"{task.pk}-{slug or 'task'}"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    name = next(n for n in names if prefix + n not in taken and not (parent / n).exists())
    return {"branch": prefix + name, "worktree": str(parent / name)}


def _discard_unready(task: Task) -> None:
    """Clear away a checkout of ours that was never finished, and that no agent has worked in."""
    if task.worktree_ready or not task.folder.is_relative_to(settings.HOME.worktrees):
        return
    shutil.rmtree(task.folder, ignore_errors=True)
    # Not `worktree prune`, which would also forget the person's worktrees on unplugged drives.
    with _worktree_list_lock(task):
        arguments = ("remove", "--force", "--force", task.worktree)
        git.run(task.project.folder, "worktree", *arguments, accept=git.ANY_STATUS)


def _run_checkout_hook(task: Task) -> None:
    """As `git worktree add` would, had it checked the files out itself."""
    head = repository.resolve(task.folder, "HEAD") or ""
    hook = git.run(
        task.folder,
        "hook",
        *("run", "--ignore-missing", "post-checkout", "--", "0" * len(head), head, "1"),
        config={"core.hooksPath": str(repository.hooks_dir(task.project.folder))},
        timeout=git.SLOW_SECONDS,
        accept=git.ANY_STATUS,
    )
    if hook.status:
        text = f"The repository's post-checkout hook failed.\n{hook.errors[-2000:]}"
        transcript.add(task, Role.NOTICE, text.strip())


def _worktree_list_lock(task: Task) -> AbstractContextManager[None]:
    # Adding a worktree reads all the others, and fails on one that is half registered.
    busy = "Another task's worktree is still being registered. Try again."
    return locks.hold(f"worktrees:{task.project.path}", wait=git.QUICK_SECONDS, busy=busy)


def _save(task: Task, **values: object) -> None:
    with db.write(durable=True):
        Task.objects.filter(pk=task.pk).update(**values)
        events.publish(TaskChanged(task.pk))
    task.refresh_from_db(fields=list(values))
