"""Gives a task its branch and worktree, and proves that they are sound before any use."""

import itertools
import secrets
from contextlib import AbstractContextManager, suppress
from pathlib import Path

from django.conf import settings
from django.utils.text import slugify

from orchestrator.core import folders, git, locks, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.repository import Head
from projects import inspection
from projects.models import Project
from tasks import transcript
from tasks.models import Role, Task
from tasks.worktrees import access, bases, remote

BRANCH_FOLDER = "orch"
_SLUG_LENGTH = 40


def create(task: Task) -> None:
    """Check the task's branch out, cutting it first if need be. On failure nothing is left."""
    try:
        _create(task)
    except (OSError, git.GitError) as error:
        with suppress(OSError):
            discard_unready(task)
        message = f"The task's worktree could not be made, so no agent was started.\n{error}"
        raise Refusal("no_worktree", message) from error


def head_if_sound(task: Task) -> Head | None:
    """Git searches parent folders, so a damaged worktree could pass for another repository."""
    with suppress(git.GitError):
        head = repository.head_of(task.folder)
        if head.top_level == task.folder.resolve() and (
            repository.common_dir(task.folder) == repository.common_dir(task.project.folder)
        ):
            return head
    return None


def is_sound(task: Task) -> bool:
    return head_if_sound(task) is not None


def verify(task: Task) -> Head:
    if head := head_if_sound(task):
        return head
    message = (
        f"{task.folder} is no longer a worktree of {task.project.folder}. Its files are untouched."
    )
    raise Refusal("worktree_broken", message)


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
    bases.of(task)  # refuses if there is nothing to branch from
    if not task.branch:
        access.save(task, **free_names(task), base_branch=task.base_branch or project.base_branch)
    access.save(task, worktree_ready=False, is_prepared=False)
    discard_unready(task)
    access.save(task, is_scrap=True)
    task.folder.parent.mkdir(parents=True, exist_ok=True)
    ensure_branch(task)
    with registration_lock(task.project):
        git.run(project.folder, "worktree", "add", "--no-checkout", task.worktree, task.branch)
    git.run(task.folder, "reset", "--hard", "--no-recurse-submodules", timeout=git.SLOW_SECONDS)
    _run_checkout_hook(task)
    access.save(task, worktree_ready=True, is_scrap=False, reclaim_note="")


def ensure_branch(task: Task) -> None:
    folder = task.project.folder
    if repository.branch_tip(folder, task.branch):
        return
    last = task.checkpoints.last()
    if last and repository.resolve(folder, f"{last.head}^{{commit}}"):
        start = last.head
        transcript.add(
            task, Role.NOTICE, f"{task.branch} had been deleted. It is back where it last stood."
        )
    else:
        start = task.stack_base or _freshest_base(task)
    git.run(folder, "branch", "--no-track", task.branch, start)


def _freshest_base(task: Task) -> str:
    name = task.base_branch
    if trouble := remote.fetch(task.project.folder, name):
        transcript.add(task, Role.NOTICE, f"Started from {name} as it was last fetched.\n{trouble}")
    base = bases.of(task)
    start, diverged = base.freshest()
    if diverged:
        chosen = "your own" if start == base.local else "the remote's"
        news = (
            f"Your {name} and the remote's have diverged. Started from {chosen}, "
            "where this will land."
        )
        transcript.add(task, Role.NOTICE, news)
    return start


def free_names(task: Task) -> dict[str, str]:
    """Names that nothing else uses: another instance may have a task with this number."""
    words = slugify(task.title)[: _SLUG_LENGTH + 1]
    slug = (words.rpartition("-")[0] or words) if len(words) > _SLUG_LENGTH else words
    parent = settings.HOME.worktrees / f"{task.project_id}-{slugify(task.project.name)[:30]}"
    taken = repository.branches(task.project.folder)
    prefix = f"{BRANCH_FOLDER}-tasks/" if BRANCH_FOLDER in taken else f"{BRANCH_FOLDER}/"
    stem = f"{task.pk}-{slug or 'task'}"
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    # A task in the trash, such as this one before it moved, will want its own back.
    alike = Task.with_trash.filter(project=task.project, branch__startswith=prefix + stem)
    taken += alike.exclude(pk=task.pk).values_list("branch", flat=True)
    name = next(n for n in names if prefix + n not in taken and not (parent / n).exists())
    return {"branch": prefix + name, "worktree": str(parent / name)}


def discard_unready(task: Task) -> None:
    """Clear away a checkout of ours that was never finished, or that was found fit to reclaim."""
    if task.worktree_ready or not task.folder.is_relative_to(settings.HOME.worktrees):
        return
    if not task.is_scrap:
        make_way(task)
    remove(task.project, task.folder)
    if task.is_scrap:
        access.save(task, is_scrap=False)


def make_way(task: Task) -> None:
    """An editor or a watcher may have made its folder again. That is put aside, and kept."""
    if task.folder.exists():
        task.folder.rename(f"{task.folder}-found-{secrets.token_hex(3)}")


def is_stray(task: Task) -> bool:
    """Its worktree is there though its row says not, as after going back to an older database."""
    is_accounted_for = task.worktree_ready or task.is_scrap or not task.worktree
    return not is_accounted_for and (task.folder / ".git").exists()


def adopt_stray(task: Task) -> None:
    """Call it under the task's lock."""
    if is_stray(task):
        access.advance_epoch(task)
        access.save(task, worktree_ready=True, reclaim_note="")


def remove(project: Project, folder: Path) -> None:
    """A worktree of ours, with whatever is in it."""
    folders.remove(folder)
    # Not `worktree prune`, which would also forget the person's worktrees on unplugged drives.
    with registration_lock(project):
        arguments = ("remove", "--force", "--force", str(folder))
        git.run(project.folder, "worktree", *arguments, accept=git.ANY_STATUS)


def _run_checkout_hook(task: Task) -> None:
    """As `git worktree add` would, had it checked the files out itself."""
    head = repository.resolve(task.folder, "HEAD") or ""
    hook = git.run(
        task.folder,
        "hook",
        *("run", "--ignore-missing", "post-checkout", "--", "0" * len(head), head, "1"),
        config={"core.hooksPath": str(inspection.hooks(task.project))},
        timeout=git.SLOW_SECONDS,
        accept=git.ANY_STATUS,
    )
    if hook.status:
        text = f"The repository's post-checkout hook failed.\n{hook.errors[-2000:]}"
        transcript.add(task, Role.NOTICE, text.strip())


def registration_lock(project: Project) -> AbstractContextManager[None]:
    # Adding a worktree reads all the others, and fails on one that is half registered.
    busy = "Another task's worktree is still being registered. Try again."
    return locks.hold(f"worktrees:{project.path}", wait=git.QUICK_SECONDS, busy=busy)
