"""Reads back from git how a landing ended, and cleans up after one that failed."""

from contextlib import AbstractContextManager
from pathlib import Path

from landing import recording
from landing.local import leftovers
from landing.models import Landing, LandingRequest, LandingState, RequestState, Route
from orchestrator.core import db, git, locks, repository
from orchestrator.core.errors import Refusal
from projects.models import Project
from tasks import transcript
from tasks.models import Task


def project_lock(project: Project, wait: float = git.SLOW_SECONDS) -> AbstractContextManager[None]:
    busy = "Another task of this project is still being merged. Try again."
    return locks.hold(f"landing:{project.path}", wait=wait, busy=busy)


def settle(landing: Landing, error: str) -> bool:
    """Record whether the base now holds the landing's commit, and return that."""
    if landing.commit and _is_on_base(landing):
        recording.record_landing(landing)
        return True
    landing.error = error
    _clean_up(landing)
    return False


def tasks_being_landed() -> set[int]:
    """Each has a live landing, or one that a crash has cut short."""
    running = LandingRequest.objects.filter(state=RequestState.RUNNING).order_by()
    pending = Landing.objects.filter(state=LandingState.PENDING).order_by()
    return {*running.values_list("task", flat=True), *pending.values_list("task", flat=True)}


def settle_interrupted(task: Task) -> bool:
    """Call it under the checkout's lock. Returns whether there was anything to settle."""
    cause = "Orchestrator stopped before the merge had finished."
    pending = list(task.landings.filter(state=LandingState.PENDING))
    has_failed = False in [settle(landing, cause) for landing in pending]
    for request in LandingRequest.objects.filter(task=task, state=RequestState.RUNNING):
        request.move_to(RequestState.FAILED, error_code="interrupted", error=cause)
        has_failed |= request.route == Route.MERGE
    if has_failed:
        transcript.notice(task, f"{cause} Nothing was merged.")
    return bool(pending)


def require_clean(project: Project, wait: float = git.SLOW_SECONDS) -> None:
    """Try each clean-up that the project still waits for, and refuse if one fails again."""
    with project_lock(project, wait):
        for landing in Landing.objects.filter(task__project=project, state=LandingState.CLEANING):
            settle(landing, landing.error)  # its git may have outlived us, and finished
            if landing.state == LandingState.CLEANING:
                raise Refusal("cleanup_pending", landing.cleanup_note, retryable=True)


def require_settled(task: Task) -> None:
    """Also before a task goes to the trash, where the Work Center would not name its clean-up."""
    with task.checkout.lock(wait=5):
        settle_interrupted(task)
        if task.landings.filter(state=LandingState.CLEANING).exists():
            require_clean(task.project)


def _clean_up(landing: Landing) -> None:
    landing.state, landing.cleanup_error = LandingState.FAILED, ""
    try:
        if landing.persons_checkout and Path(landing.persons_checkout, ".git").exists():
            leftovers.take_back(landing)
    except (Refusal, OSError) as error:
        landing.state, landing.cleanup_error = LandingState.CLEANING, str(error)
    with db.write(durable=True):
        landing.save()
        landing.task.checkout.announce()


def _is_on_base(landing: Landing) -> bool:
    """If git gives no answer this raises, and the landing stays pending."""
    folder = landing.task.project.folder
    tip = repository.branch_tip(folder, landing.base_branch)
    return tip is not None and repository.contains(folder, tip, landing.commit)
