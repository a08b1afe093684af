"""Clones a URL in the worker, and adds the result as a project.

Delivery: at most once. A clone that a restart cuts short is marked as failed at the next start.
"""

import itertools
import re
from pathlib import Path
from typing import Any

from django.conf import settings

from orchestrator.core import db, events, git, jobs
from orchestrator.core.errors import BadInput, Refusal
from projects import actions
from projects.models import Clone, CloneChanged, CloneState, without_credentials

CLONE_SECONDS = 3600


def request_clone(url: str, destination: Path | None = None, **options: Any) -> Clone:
    if destination and _is_taken(destination):
        raise BadInput(
            "folder_taken", f"{destination} already exists. Choose a new or empty folder."
        )
    jobs.require_queue()
    with db.write(durable=True):
        folder = destination or _free_folder(url)
        clone = Clone.objects.create(url=url, destination=str(folder), options=options)
        start_clone(clone.pk)
    return clone


def chosen_folder(clone: Clone) -> str:
    """Empty if the person left the folder to us."""
    is_ours = Path(clone.destination).parent == settings.HOME.clones
    return "" if is_ours else clone.destination


def _free_folder(url: str) -> Path:
    last_part = re.split("[/:]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    name = re.sub(r"[^\w.-]", "-", last_part).strip(".-")[:60] or "repository"
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folders = (settings.HOME.clones / each for each in names)
    return next(folder for folder in folders if not _is_taken(folder))


def _is_taken(folder: Path) -> bool:
    unfinished = Clone.objects.filter(state__in=[CloneState.WAITING, CloneState.RUNNING])
    if unfinished.filter(destination=str(folder)).exists():
        return True
    return folder.exists() and (not folder.is_dir() or any(folder.iterdir()))


@jobs.job
def start_clone(clone_id: int) -> None:
    jobs.in_own_thread(run_clone, clone_id)


def run_clone(clone_id: int) -> None:
    with db.write():
        waiting = Clone.objects.filter(pk=clone_id, state=CloneState.WAITING)
        if not waiting.update(state=CloneState.RUNNING):
            return
    _clone(Clone.objects.get(pk=clone_id))


def _clone(clone: Clone) -> None:
    try:
        arguments = ("--quiet", "--", clone.url, clone.destination)
        git.run(Path("/"), "clone", *arguments, timeout=CLONE_SECONDS)
        clone.project, _ = actions.add_project(Path(clone.destination), **clone.options)
    except Refusal as refusal:
        _end(clone, CloneState.FAILED, refusal.message)
    else:
        _end(clone, CloneState.DONE)


def recover() -> None:
    for clone in Clone.objects.filter(state=CloneState.RUNNING):
        _end(clone, CloneState.FAILED, "Orchestrator stopped before the clone had finished.")
    for clone in Clone.objects.filter(state=CloneState.WAITING):
        start_clone(clone.pk)


def _end(clone: Clone, state: CloneState, error: str = "") -> None:
    clone.url, clone.state, clone.error = clone.shown_url, state, without_credentials(error)
    with db.write():
        clone.save()
        events.publish(CloneChanged(clone.pk))
