"""Ties a repository to this database, so that pins are never read from the wrong one."""

import uuid
from contextlib import suppress
from pathlib import Path

from orchestrator.core import db, git, locks, repository
from orchestrator.core.errors import Refusal
from projects.models import Project
from reviews.models import Artifact, Repository

FILE = "orchestrator-review-repository-id"


def _read(common: Path) -> uuid.UUID | None:
    with suppress(OSError, ValueError):
        return uuid.UUID((common / FILE).read_text().strip())
    return None


def mark_repository(project: Project) -> Repository:
    """Return the repository's row, first creating it and the marker file if there is no marker."""
    common = repository.common_dir(project.folder)
    with locks.hold(f"marker:{common}", wait=10, busy="The repository is still being marked."):
        if not (common / FILE).exists():
            with db.write(durable=True):
                made = Repository.objects.create(common_dir=str(common))
            (common / f"{FILE}.new").write_text(f"{made.pk}\n")
            (common / f"{FILE}.new").replace(common / FILE)
    if known := Repository.objects.filter(pk=_read(common) or uuid.UUID(int=0)).first():
        return known
    raise Refusal(
        "repository_unknown",
        "This repository's reviews belong to another Orchestrator data folder. If that is no "
        f"longer in use, delete {FILE} from the repository's .git folder.",
    )


def folder_of(artifact: Artifact) -> Path:
    """The folder of the artifact's repository. Refuses if its marker or pins no longer match."""
    with suppress(Refusal):
        if artifact.project:
            folder = artifact.project.folder
            is_marked = _read(repository.common_dir(folder)) == artifact.repository_id
            if is_marked and _has_pins(folder, artifact):
                return folder
    raise Refusal(
        "artifact_unavailable",
        "The repository no longer holds what was submitted: its marker or a pin is gone or "
        "changed.",
    )


def _has_pins(folder: Path, artifact: Artifact) -> bool:
    if not artifact.pins:
        return True
    found = git.run(folder, "for-each-ref", "--format=%(refname) %(objectname)", *artifact.pins)
    return dict(map(str.split, found.text.splitlines())) == artifact.pins
