"""Git LFS keeps files' content outside git's objects, so neither a push nor a bundle carries it."""

from collections.abc import Mapping
from pathlib import Path

from orchestrator.core import git, repository

PUSH_SECONDS = 3600


def store(folder: Path) -> Path:
    """The folder of its objects, each named by its digest."""
    chosen = dict(repository.settings(folder, r"^lfs\.storage$", "--type=path")).get("lfs.storage")
    return repository.common_dir(folder) / (chosen or "lfs") / "objects"


def push(folder: Path, remote: str, commit: str, config: Mapping[str, str]) -> None:
    """Its pre-push hook would, but hooks may be switched off, or replaced by a hook manager's."""
    if (
        "lfs" in repository.filters(folder)
        and git.run(folder, "ls-files", ":(attr:filter=lfs)").data
    ):
        git.run(folder, "lfs", "push", remote, commit, config=config, timeout=PUSH_SECONDS)
