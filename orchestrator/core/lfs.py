"""Git LFS stores content outside git's objects, so neither a push nor a bundle includes it."""

from collections.abc import Mapping
from pathlib import Path

from orchestrator.core import git, repository

PUSH_SECONDS = 3600


def store(folder: Path) -> Path:
    """The folder of the repository's LFS objects, each named by its digest."""
    chosen = dict(repository.settings(folder, r"^lfs\.storage$", "--type=path")).get("lfs.storage")
    return repository.common_dir(folder) / (chosen or "lfs") / "objects"


def push(folder: Path, remote: str, commit: str, config: Mapping[str, str]) -> None:
    """Push LFS objects ourselves, since the LFS pre-push hook may be switched off or replaced."""
    if (
        "lfs" in repository.filters(folder)
        and git.run(folder, "ls-files", ":(attr:filter=lfs)").data
    ):
        git.run(folder, "lfs", "push", remote, commit, config=config, timeout=PUSH_SECONDS)
