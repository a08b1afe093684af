"""Looks for what would keep Orchestrator from working, and says how to mend it."""

import shutil
from collections.abc import Callable, Iterator

from django.conf import settings
from django.db import connection

from agents import connections
from landing.models import Landing, LandingState
from orchestrator.core import git
from orchestrator.core.errors import Refusal
from orchestrator.core.jobs import queues
from orchestrator.core.models import Worker
from orchestrator.core.sandbox import probe
from projects import inspection
from projects.models import Project
from reviews.capture import marker
from reviews.models import Request
from tasks import reclaiming
from tasks.models import Task
from worktrees import checkouts, remote, repair

_LEAST_FREE_BYTES = 2**30


def _git() -> Iterator[str]:
    git.require_supported_version()
    for project in _present_projects():
        if git.run(project.folder, "var", "GIT_AUTHOR_IDENT", accept=git.ANY_STATUS).status:
            yield f"Git cannot commit in {project}. Set user.name and user.email with `git config`."


def _agents() -> Iterator[str]:
    found = {each.driver.id: connections.check(each.driver) for each in connections.agents()}
    if not any(status.connected for status in found.values()):
        yield "No agent is connected. Connect one in Settings → Agents."
    for project in Project.objects.all():
        if not (status := found.get(project.default_agent)) or not status.connected:
            yield f"The default agent of {project} is not connected. See Settings → Agents."


def _sandbox() -> Iterator[str]:
    yield from filter(None, [probe.fault()])


def _forges() -> Iterator[str]:
    for project in _present_projects():
        try:
            if project.lands_by_pull_request:
                remote.forge_of(project).permissions()
        except Refusal as refusal:
            yield f"{project}: {refusal.message}"


def _disk() -> Iterator[str]:
    for folder in (settings.HOME.path, *(each.folder for each in _present_projects())):
        if (free := shutil.disk_usage(folder).free) < _LEAST_FREE_BYTES:
            yield f"Only {free >> 20} MB are free at {folder}. See Settings → Storage."


def _database() -> Iterator[str]:
    if settings.ON_POSTGRESQL:
        queues.require_reachable()
        for worker in Worker.objects.filter(is_lost=True):
            yield f"{worker} is lost. Start a worker there, or see the Work Center."
        return
    with connection.cursor() as cursor:
        if (found := cursor.execute("PRAGMA quick_check").fetchone()[0]) != "ok":
            yield f"It is damaged ({found}). Restore a backup to a new data folder."


def _repositories() -> Iterator[str]:
    for project in Project.objects.all():
        try:
            inspection.base_tip(project, project.base_branch)
        except Refusal as refusal:
            yield f"{project}: {refusal.message}"
            continue
        for task in project.tasks.exclude(checkout__branch=""):
            if trouble := _trouble_of(task):
                yield f"Task {task.pk}, “{task}”: {trouble}"
    yield from (each.cleanup_note for each in Landing.objects.filter(state=LandingState.CLEANING))
    yield from (f"{folder}: {note}" for folder, note in reclaiming.leftovers())


def _trouble_of(task: Task) -> str:
    if task.checkout.has_files:
        if not (head := checkouts.head_if_sound(task.checkout)):
            return "its worktree is missing or broken. Its next message repairs it."
        if where := repair.drift(task.checkout, head):
            return f"its worktree is on {where}. Press Adopt that work, in its Diff tab."
    if not task.is_closed and not task.checkout.tip():
        remedy = "Its next message brings it back from its last checkpoint."
        return f"{task.checkout.branch} is gone. {remedy}"
    for review in Request.objects.with_related().filter(task=task):
        try:
            marker.folder_of(review.submission.artifact)
        except Refusal:
            return f"git no longer holds its review “{review}”. Submit it again, or waive it."
    return ""


def _present_projects() -> list[Project]:
    return [each for each in Project.objects.all() if (each.folder / ".git").exists()]


EXAMINATIONS: dict[str, Callable[[], Iterator[str]]] = {
    "Git": _git,
    "Agents": _agents,
    "Sandbox": _sandbox,
    "Forges": _forges,
    "Disk": _disk,
    "Database": _database,
    "Repositories": _repositories,
}


def troubles(name: str) -> list[str]:
    try:
        return list(EXAMINATIONS[name]())
    except Refusal as refusal:
        return [refusal.message]
