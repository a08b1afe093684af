"""Which of a repository's remotes take its pull requests and its pushes, as the person has set."""

from pathlib import Path

from orchestrator.core import git, repository
from projects.forges import addresses


def default_remote(folder: Path) -> str | None:
    """The one that `gh repo set-default` chose. The name "upstream" alone is no choice."""
    for key, value in repository.settings(folder, r"^remote\..*\.gh-resolved$"):
        if value == "base":
            return key.removeprefix("remote.").removesuffix(".gh-resolved")
        return remote_for(folder, "/".join(value.split("/")[-2:]))
    return None


def push_remote(folder: Path, *branches: str) -> str | None:
    keys = (*(f"branch.{each}.pushRemote" for each in branches), "remote.pushDefault")
    values = (git.run(folder, "config", "--get", key, accept=(0, 1)).text for key in keys)
    return next(filter(None, values), None)


def remote_for(folder: Path, wanted: str) -> str | None:
    """The remote that points at this owner/name."""
    for name in git.run(folder, "remote").text.splitlines():
        address = addresses.of_remote(folder, name, for_push=True)
        if address and address.repository.lower() == wanted.lower():
            return name
    return None
