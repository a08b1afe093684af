"""Refuses to commit or land secrets as plain text, as git would while git-crypt is locked."""

from collections.abc import Iterable

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from worktrees.bases import Base
from worktrees.changes import Changes
from worktrees.models import Checkout

_NAME = "git-crypt"
_HEADER = b"\0GITCRYPT"


def require_unlocked(checkout: Checkout) -> None:
    """Refuse if git-crypt is locked and a secret file has changed. Call this before staging."""
    if (
        _is_used(checkout)
        and not any(each.startswith(_NAME) for each in repository.filters(checkout.folder))
        and (
            secrets := _secrets(
                checkout, (each.path for each in repository.status(checkout.folder))
            )
        )
    ):
        message = f"{listing(secrets)} would be committed unencrypted."
        raise Refusal("not_encrypted", f"{message} Run `git-crypt unlock` in your checkout.")


def require_encrypted(checkout: Checkout, base: Base, work: Changes) -> None:
    """Refuse if a secret is unencrypted in the diff, or in any commit that would land."""
    if not _is_used(checkout):
        return
    require_unlocked(checkout)
    versions = [(file.path, file.new.mode, file.new.blob) for file in work.files]
    if checkout.project.keeps_task_commits:
        options = ("--raw", "--no-abbrev", "--no-renames", "-z", work.head, "--not", *base.tips)
        fields = repository.log(checkout.folder, "", *options).fields
        records = zip((each.split() for each in fields[::2]), fields[1::2], strict=True)
        versions += [(path, record[1], record[3]) for record, path in records]
    secrets = set(_secrets(checkout, {path for path, _, _ in versions}))
    files = (each for each in versions if each[0] in secrets and each[1].startswith("100"))
    if plain := sorted({path for path, _, blob in files if not _is_encrypted(checkout, blob)}):
        raise Refusal(
            "not_encrypted",
            f"{listing(plain)} went into git while git-crypt was locked, so it is not encrypted. "
            "Ask the agent to take that out of its commits, and to run `git add --renormalize`.",
        )


def _is_used(checkout: Checkout) -> bool:
    return (repository.git_dir(checkout.project.folder) / _NAME).exists()


def _secrets(checkout: Checkout, paths: Iterable[str]) -> list[str]:
    found = repository.attributes(checkout.folder, paths, "filter")
    return [path for path, values in found.items() if values["filter"].startswith(_NAME)]


def _is_encrypted(checkout: Checkout, blob: str) -> bool:
    start = git.run(checkout.folder, "cat-file", "blob", blob, most_bytes=len(_HEADER)).data
    return start in (b"", _HEADER)
