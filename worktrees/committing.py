"""Commits a checkout's work on its own branch, with a message that the repository accepts."""

from collections.abc import Iterator
from dataclasses import dataclass

from orchestrator.core import commits, git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.git_hooks import Hooks
from projects import inspection
from worktrees import (
    bases,
    changes,
    conflicts,
    encryption,
    moves,
    prepared_files,
    setup_hooks,
    snapshots,
)
from worktrees.models import Checkout

MESSAGE_SCHEMA = {
    "type": "string",
    "description": "For the commit of pending changes, in the repository's own convention.",
}


@dataclass(frozen=True)
class CommitMessage:
    given: str  # by the person or the agent, or empty
    default: str


def hooks_of(checkout: Checkout) -> Hooks:
    """The hooks for our commits and pushes: the person's, or else those that setup installed."""
    persons = inspection.hooks(checkout.project)
    if checkout.project.skip_git_hooks or not checkout.is_on_disk:
        return persons
    return setup_hooks.in_place_of(persons, checkout.folder) or persons


def commit_pending(checkout: Checkout, message: CommitMessage) -> bool:
    """Commit uncommitted work and any merge in progress. Returns whether it made a commit."""
    moves.catch_submodules_up(checkout)
    is_merging, tree = snapshots.merge_heads(checkout), changes.tree_to_land(checkout)
    if not is_merging and repository.tree_of(checkout.folder, "HEAD") == tree:
        if prepared_files.preparation_of(checkout).files:
            changes.stage(checkout)  # staged setup output would block a merge
        return False
    conflicts.require_choices(checkout)
    encryption.require_unlocked(checkout)
    changes.stage(checkout)
    offered = for_a_merge(checkout, message) if is_merging else for_work(checkout, message)
    commits.commit_staged(checkout.folder, offered, hooks=hooks_of(checkout))
    _take_out_restaged(checkout)
    remember(checkout, message.given)
    return True


def _take_out_restaged(checkout: Checkout) -> None:
    """Amend setup's output out of the commit, in case a hook put it back with `git add`."""
    if not prepared_files.preparation_of(checkout).files:
        return
    folder, head = checkout.folder, repository.resolve(checkout.folder, "HEAD") or ""
    if entries := prepared_files.left_out(checkout, folder, head, head):
        parents = git.run(folder, "rev-parse", f"{head}^@").text.split()
        amended = commits.copy(folder, head, trees.with_entries(folder, head, entries), *parents)
        git.run(folder, "update-ref", "-m", "orchestrator: amend", "HEAD", amended, head)
        trees.stage(folder, entries)


def commit_exactly(checkout: Checkout, tree: str, message: CommitMessage) -> str:
    """Commit pending work and return the branch's tip. Refuses unless its tree is `tree`."""
    has_run_hooks = commit_pending(checkout, message)
    head = checkout.tip() or ""
    committed = repository.tree_of(checkout.folder, head)
    if committed != tree or (has_run_hooks and changes.tree_to_land(checkout) != tree):
        raise Refusal(
            "tree_changed",
            "The files changed as they were being committed, probably by a hook. "
            "Read the diff again first.",
        )
    return head


def commit_all(checkout: Checkout, message: CommitMessage) -> None:
    """Commit pending work, and then anything that a hook reformatted but did not stage."""
    if commit_pending(checkout, message):
        commit_pending(checkout, message)


def require_accepted_message(checkout: Checkout, message: CommitMessage) -> None:
    """Refuse now if the commit-msg hook would refuse the commit of what is pending."""
    hooks = hooks_of(checkout)
    if "commit-msg" in hooks.events and (
        message.given
        or repository.tree_of(checkout.folder, "HEAD") != changes.tree_to_land(checkout)
    ):
        commits.accepted_message(checkout.folder, for_work(checkout, message), hooks)


def remember(checkout: Checkout, message: str) -> None:
    if message and message != checkout.commit_message:
        checkout.update(commit_message=message)


def for_work(checkout: Checkout, message: CommitMessage) -> Iterator[str]:
    """The messages to try on the commit-msg hook, in order. A given message has no fallback."""
    yield message.given or message.default
    if not message.given and checkout.commit_message:
        yield checkout.commit_message


def for_a_squash(checkout: Checkout, message: CommitMessage) -> Iterator[str]:
    yield from for_work(checkout, message)
    if not message.given:
        own = (repository.branch_ref(checkout.branch), "--not", *bases.read_base(checkout).tips)
        last = repository.log(checkout.project.folder, "%B", "-1", "--no-merges", *own)
        yield from filter(None, [last.text.strip()])


def for_a_merge(checkout: Checkout, message: CommitMessage) -> Iterator[str]:
    """Like `for_a_squash`, but also tries a `chore:` prefix, the most common convention."""
    yield (first := next(offered := for_a_squash(checkout, message)))
    if not message.given:
        yield f"chore: {first[0].lower()}{first[1:]}"
        yield from offered
