"""Reads back from git how a landing ended, and cleans up after one that failed.

Delivery: a landing stays pending until git has answered, and cleaning until the person's checkout
is as it was. Both are tried again each minute, at each start, and before the next merge.
"""

from contextlib import AbstractContextManager, suppress
from pathlib import Path

from orchestrator.core import db, git, locks, repository
from orchestrator.core.errors import Refusal
from projects.models import Project
from tasks import transcript
from tasks.landing import leftovers, records
from tasks.models import Landing, LandingState, Role, Task
from tasks.worktrees import access


def project_lock(project: Project, wait: float = git.SLOW_SECONDS) -> AbstractContextManager[None]:
    busy = "Another task of this project is still being merged. Try again."
    return locks.hold(f"landing:{project.path}", wait=wait, busy=busy)


def settle(landing: Landing, error: str) -> bool:
    """Record whether the base now holds the landing's commit, and return that."""
    if landing.commit and _is_on_base(landing):
        records.record(landing)
        return True
    landing.error = error
    _clean_up(landing)
    return False


def settle_interrupted() -> None:
    """After a crash, or a write that failed. A merge that is alive has its task's lock."""
    for task in Task.with_trash.filter(landings__state=LandingState.PENDING):
        with suppress(Refusal), access.lock(task, wait=1), project_lock(task.project, wait=1):
            settle_left_pending(task)
    for project in Project.with_trash.filter(
        tasks__landings__state=LandingState.CLEANING
    ).distinct():
        with suppress(Refusal):
            require_clean(project, wait=1)


def settle_left_pending(task: Task) -> None:
    """Call it under the task's lock."""
    for landing in task.landings.filter(state=LandingState.PENDING):
        if not settle(landing, "Orchestrator stopped before the merge had finished."):
            transcript.add(task, Role.NOTICE, f"{landing.error} Nothing was merged.")
            access.announce(task)


def require_clean(project: Project, wait: float = git.SLOW_SECONDS) -> None:
    """Try each clean-up that the project still waits for, and refuse if one fails again."""
    with project_lock(project, wait):
        for landing in Landing.objects.filter(task__project=project, state=LandingState.CLEANING):
            settle(landing, landing.error)  # its git may have outlived us, and finished
            if landing.state == LandingState.CLEANING:
                raise Refusal("cleanup_pending", landing.cleanup_note, retryable=True)


def require_settled(task: Task) -> None:
    """Also before a task goes to the trash, where the Work Center would not name its clean-up."""
    with access.lock(task, wait=5):
        settle_left_pending(task)
        if task.landings.filter(state=LandingState.CLEANING).exists():
            require_clean(task.project)


def _clean_up(landing: Landing) -> None:
    landing.state, landing.cleanup_error = LandingState.FAILED, ""
    try:
        if landing.checkout and Path(landing.checkout, ".git").exists():
            leftovers.take_back(landing)
    except (Refusal, OSError) as error:
        landing.state, landing.cleanup_error = LandingState.CLEANING, str(error)
    with db.write(durable=True):
        landing.save()
        access.announce(landing.task)


def _is_on_base(landing: Landing) -> bool:
    """If git gives no answer this raises, and the landing stays pending."""
    folder = landing.task.project.folder
    if not (tip := repository.branch_tip(folder, landing.base_branch)):
        return False
    exists = repository.resolve(folder, f"{landing.commit}^{{commit}}")
    return bool(exists) and repository.is_ancestor(folder, landing.commit, tip)
