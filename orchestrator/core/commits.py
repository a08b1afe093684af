"""Makes commits the way the repository's owner would: their hooks, identity and signature."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal


def commit_staged(folder: Path, message: str, *, hooks: Path) -> None:
    """Commit the index of a worktree of ours."""
    # With no hook to wait for, only a signer that hangs could take long.
    has_hooks = hooks.is_dir() and any(file.suffix != ".sample" for file in hooks.iterdir())
    try:
        git.run(
            folder,
            "commit",
            "--quiet",
            "--cleanup=whitespace",
            "--file=-",
            stdin=message,
            config={"core.hooksPath": str(hooks)},
            timeout=git.SLOW_SECONDS if has_hooks else git.QUICK_SECONDS,
        )
    except git.GitError as error:
        raise _not_committed(folder, error) from error


def commit_tree(
    folder: Path, tree: str, parents: Sequence[str], message: str, *, hooks: Path
) -> str:
    """Make a commit that no ref points to yet, without touching any index or file."""
    try:
        return _signed(folder, tree, parents, _run_message_hook(folder, message, hooks))
    except git.GitError as error:
        raise _not_committed(folder, error) from error


def copy(folder: Path, commit: str, tree: str, parent: str) -> str:
    """A commit with another's message and author, as a rebase makes it."""
    layout = ("-1", "--no-show-signature", "--format=%an%x00%ae%x00%aI%x00%B")
    *author, message = git.run(folder, "log", *layout, commit, "--").text.split("\0", 3)
    names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
    try:
        return _signed(folder, tree, [parent], message, dict(zip(names, author, strict=True)))
    except git.GitError as error:
        raise _not_committed(folder, error) from error


def _signed(
    folder: Path, tree: str, parents: Sequence[str], message: str, env: dict[str, str] | None = None
) -> str:
    # commit-tree itself runs no hook and ignores commit.gpgSign.
    signs = git.run(folder, "config", "--type=bool", "commit.gpgSign", accept=(0, 1)).text == "true"
    options = [*_parents(parents), *(["-S"] * signs), tree]
    return git.run(
        folder, "commit-tree", *options, stdin=message, env=env, timeout=git.QUICK_SECONDS
    ).text


def replayed(folder: Path, start: str, end: str, onto: str) -> tuple[str, list[str]]:
    """The tree that the change from `start` to `end` makes of `onto`, and its conflicts."""
    # Throwaway commits, since merge-tree can be told its merge base only from git 2.40 on.
    root = bookkeeping(folder, f"{start}^{{tree}}", [], "Start")
    ours, theirs = (bookkeeping(folder, f"{tip}^{{tree}}", [root], tip) for tip in (onto, end))
    return repository.merged_tree(folder, ours, theirs)


def bookkeeping(folder: Path, tree: str, parents: Sequence[str], message: str) -> str:
    """A commit for our own refs, which never joins a branch. So it needs no hook or signature."""
    who = {"user.name": "Orchestrator", "user.email": "orchestrator@localhost"}
    return git.run(folder, "commit-tree", *_parents(parents), tree, stdin=message, config=who).text


def _parents(commits: Sequence[str]) -> list[str]:
    return [part for commit in commits for part in ("-p", commit)]


def _run_message_hook(folder: Path, message: str, hooks: Path) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "COMMIT_EDITMSG")
        file.write_text(message.rstrip() + "\n", encoding="utf-8")
        git.run(
            folder,
            "hook",
            *("run", "--ignore-missing", "commit-msg", "--", str(file)),
            config={"core.hooksPath": str(hooks)},
            timeout=git.SLOW_SECONDS,
        )
        return file.read_text(encoding="utf-8", errors="replace")


def _not_committed(folder: Path, error: git.GitError) -> Refusal:
    for role in ("GIT_AUTHOR_IDENT", "GIT_COMMITTER_IDENT"):
        if git.run(folder, "var", role, accept=git.ANY_STATUS).status != 0:
            return Refusal(
                "no_identity",
                "Git does not know who you are, so it cannot commit. Set your name and address "
                "with `git config --global user.name` and `git config --global user.email`.",
            )
    cause = error.detail
    if cause.startswith("it did not finish"):
        cause = f"A hook or the signing program kept it waiting: {cause}"
    return Refusal("commit_failed", f"The commit was not made, and the changes are kept.\n{cause}")
