"""Clones a URL in the worker, and adds the result as a project."""

import itertools
import re
from pathlib import Path
from typing import Any

from django.conf import settings

from orchestrator.core import db, events, git
from orchestrator.core.errors import BadInput, Refusal
from orchestrator.core.jobs import queues
from orchestrator.core.jobs.base import LIVE_JOB_STATES, JobState, Run, StatefulJob
from projects import actions
from projects.models import Clone, CloneChanged, without_credentials

CLONE_SECONDS = 3600


def request_clone(url: str, destination: Path | None = None, **options: Any) -> Clone:
    if destination and _is_taken(destination):
        raise BadInput(
            "folder_taken", f"{destination} already exists. Choose a new or empty folder."
        )
    queues.require_reachable()
    with db.write(durable=True):
        folder = destination or _free_folder(url)
        return Clone.objects.create(url=url, destination=str(folder), options=options)


def chosen_folder(clone: Clone) -> str:
    """The destination that the person chose, or an empty string if Orchestrator picked it."""
    is_ours = Path(clone.destination).parent == settings.HOME.clones
    return "" if is_ours else clone.destination


def _free_folder(url: str) -> Path:
    last_part = re.split("[/:]", url.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
    name = re.sub(r"[^\w.-]", "-", last_part).strip(".-")[:60] or "repository"
    names = itertools.chain([name], (f"{name}-{number}" for number in itertools.count(2)))
    folders = (settings.HOME.clones / each for each in names)
    return next(folder for folder in folders if not _is_taken(folder))


def _is_taken(folder: Path) -> bool:
    unfinished = Clone.objects.filter(state__in=LIVE_JOB_STATES)
    if unfinished.filter(destination=str(folder)).exists():
        return True
    return folder.exists() and (not folder.is_dir() or any(folder.iterdir()))


class CloneRepository(StatefulJob[Clone]):
    """Delivery: at most once. A clone that a restart cuts short is marked as failed."""

    model = Clone

    def work(self, clone: Clone, run: Run) -> None:
        arguments = ("--quiet", "--", clone.url, clone.destination)
        git.run(Path("/"), "clone", *arguments, timeout=CLONE_SECONDS)
        project, _ = actions.add_project(Path(clone.destination), **clone.options)
        self.update(clone.pk, state=JobState.DONE, url=clone.shown_url, project=project)

    def record_failure(self, row_id: int, refusal: Refusal) -> None:
        for clone in self.live().filter(pk=row_id):
            error = without_credentials(refusal.message)
            self.update(row_id, state=JobState.FAILED, url=clone.shown_url, error=error)

    def announce(self, row: Clone) -> None:
        events.publish(CloneChanged(row.pk))
