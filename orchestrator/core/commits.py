"""Makes commits the way the repository's owner would: their hooks, identity and signature."""

import tempfile
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from orchestrator.core import git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.git_hooks import Hooks
from orchestrator.core.text import first_line


class MessageRefused(Refusal):
    def __init__(self, message: str, complaint: str) -> None:
        subject = first_line(message, 80)
        super().__init__(
            "commit_failed",
            "The commit was not made, and the changes are kept. The repository's commit-msg hook "
            f"refused “{subject}”. Give a commit message that it accepts.\n{complaint}",
            needsMessage=True,
        )


def commit_staged(folder: Path, messages: Iterable[str], *, hooks: Hooks) -> None:
    """Commit the index of a worktree of ours, with the first message that the hooks accept."""
    message = choose_message(folder, messages, hooks)
    try:
        git.run(
            folder,
            "commit",
            *("--quiet", "--cleanup=whitespace", "--file=-"),
            stdin=message,
            config=hooks.config,
            # With no hook to wait for, only a signer that hangs could take long.
            timeout=git.SLOW_SECONDS if hooks.events else git.QUICK_SECONDS,
        )
    except git.GitError as error:
        if not error.is_cut_short:
            accepted_message(folder, [message], hooks)  # raises, if the message was the cause
        raise _not_committed(folder, error) from error


def commit_tree(
    folder: Path, tree: str, parents: Sequence[str], messages: Iterable[str], *, hooks: Hooks
) -> str:
    """Make a commit that no ref points to yet, without touching any index or file."""
    try:
        return _signed(folder, tree, parents, accepted_message(folder, messages, hooks)[1])
    except git.GitError as error:
        raise _not_committed(folder, error) from error


def choose_message(folder: Path, messages: Iterable[str], hooks: Hooks) -> str:
    """Pick a message for a git command that runs the hooks itself, and may still refuse it."""
    first = next(others := iter(messages))
    if "commit-msg" in hooks.events and (rest := list(others)):
        with suppress(MessageRefused):
            return accepted_message(folder, [first, *rest], hooks)[0]
    return first


def accepted_message(folder: Path, messages: Iterable[str], hooks: Hooks) -> tuple[str, str]:
    """The first message that the hooks accept: as it was given, and as they rewrote it."""
    refusals = []
    for message in messages:
        # In git's own folder, which a hook can write to from inside the sandbox.
        with tempfile.TemporaryDirectory(dir=repository.git_dir(folder)) as scratch:
            file = Path(scratch, "COMMIT_EDITMSG")
            file.write_text(message.rstrip() + "\n", encoding="utf-8")
            try:
                hooks.run(folder, "prepare-commit-msg", str(file), "message")
                hooks.run(folder, "commit-msg", str(file))
            except git.GitError as error:
                if error.is_cut_short:
                    raise _not_committed(folder, error) from error
                refusals.append(MessageRefused(message, error.detail))
            else:
                return message, file.read_text(encoding="utf-8", errors="replace")
    raise refusals[0]


def copy(folder: Path, commit: str, tree: str, *parents: str) -> str:
    """A commit with another's message and author, as a rebase makes it."""
    layout = "%an%x00%ae%x00%aI%x00%B"
    *author, message = repository.log(folder, layout, "-1", commit).text.split("\0", 3)
    names = ("GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_AUTHOR_DATE")
    try:
        return _signed(folder, tree, parents, message, dict(zip(names, author, strict=True)))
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
    """Apply the change from `start` to `end` on `onto`. Returns the tree and its conflicts."""
    # Throwaway commits, since merge-tree can be told its merge base only from git 2.40 on.
    root = internal(folder, f"{start}^{{tree}}", [], "Start")
    ours, theirs = (internal(folder, f"{tip}^{{tree}}", [root], tip) for tip in (onto, end))
    return repository.merged_tree(folder, ours, theirs)


def internal(folder: Path, tree: str, parents: Sequence[str], message: str) -> str:
    """A commit for our own refs, which never joins a branch. So it needs no hook or signature."""
    who = {"user.name": "Orchestrator", "user.email": "orchestrator@localhost"}
    return git.run(folder, "commit-tree", *_parents(parents), tree, stdin=message, config=who).text


def _parents(commits: Sequence[str]) -> list[str]:
    return [part for commit in commits for part in ("-p", commit)]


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
