"""Creates a checkout's branch and worktree, and verifies the worktree before it is used."""

import secrets
from contextlib import suppress

from django.conf import settings

from orchestrator.core import db, git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.repository import Head
from worktrees import bases, confinement, contents, moves, preparation, prepared_files, remote
from worktrees.models import Checkout, CheckoutState


def create(checkout: Checkout) -> None:
    """Create the worktree, and the branch if needed. On failure, the folder is removed."""
    try:
        _create(checkout)
    except (OSError, git.GitError) as error:
        with suppress(OSError):
            remove_disposable_folder(checkout)
        message = f"The task's worktree could not be made, so no agent was started.\n{error}"
        raise Refusal("no_worktree", message) from error


def head_if_sound(checkout: Checkout) -> Head | None:
    """The worktree's HEAD, or None if the folder is no longer a worktree of the project.

    Git searches parent folders, so a damaged worktree could be mistaken for another repository.
    """
    with suppress(git.GitError):
        head = repository.head_of(checkout.folder)
        if head.top_level == checkout.folder.resolve() and (
            repository.common_dir(checkout.folder) == repository.common_dir(checkout.project.folder)
        ):
            return head
    return None


def is_sound(checkout: Checkout) -> bool:
    return head_if_sound(checkout) is not None


def verify(checkout: Checkout) -> Head:
    if head := head_if_sound(checkout):
        return head
    message = (
        f"{checkout.folder} is no longer a worktree of {checkout.project.folder}. "
        "Its files are untouched."
    )
    raise Refusal("worktree_broken", message)


def _create(checkout: Checkout) -> None:
    project = checkout.project
    bases.read_base(checkout)  # refuses if there is nothing to branch from
    if checkout.has_files:  # someone has deleted its folder
        checkout.update(state=CheckoutState.ABSENT)
    remove_disposable_folder(checkout)
    checkout.update(state=CheckoutState.DISPOSABLE)
    checkout.folder.parent.mkdir(parents=True, exist_ok=True)
    ensure_branch(checkout)
    contents.register(project, checkout.folder, checkout.branch)
    prepared_files.begin(checkout, is_fresh=True)
    for trouble in contents.fill(project, checkout.folder):
        checkout.notify(trouble)
    if owner := project.checkouts.filter(branch=checkout.base_branch).first():
        _remove_committed_setup_output(checkout, owner)
    prepared_files.finish(checkout)
    if checkout.checkpoints.exists():
        _remove_committed_setup_output(checkout, checkout)
    checkout.update(state=CheckoutState.NEEDS_SETUP, removal_error="")


def _remove_committed_setup_output(checkout: Checkout, author: Checkout) -> None:
    """Remove setup's output that `author`'s agent committed, so that setup starts clean."""
    if prepared_files.preparation_of(author).files:
        with suppress(Refusal):  # such as a base with no common history, which the diff reports
            tip = repository.branch_ref(checkout.branch)
            start = bases.read_base(author).fork_point(tip)
            moves.apply(checkout, tip, prepared_files.tree_without_setup(author, start, tip))


def ensure_branch(checkout: Checkout) -> None:
    folder = checkout.project.folder
    if checkout.tip():
        return
    last = checkout.checkpoints.last()
    if last and repository.has_commit(folder, last.head):
        start = last.head
        checkout.notify(f"{checkout.branch} had been deleted. It is back where it last stood.")
    else:
        start = checkout.stack_base or checkout.start_commit or freshest_base(checkout)
    git.run(folder, "branch", "--no-track", "--create-reflog", checkout.branch, start)


def freshest_base(checkout: Checkout) -> str:
    name = checkout.base_branch
    if trouble := remote.fetch(checkout.project, name):
        checkout.notify(f"Started from {name} as it was last fetched.\n{trouble}")
    base = bases.read_base(checkout)
    start, diverged = base.freshest()
    if diverged:
        chosen = "your own" if start == base.local else "the remote's"
        news = (
            f"Your {name} and the remote's have diverged. Started from {chosen}, "
            "where this will land."
        )
        checkout.notify(news)
    return start


def remove_disposable_folder(checkout: Checkout) -> None:
    """Remove a folder that holds no work: one left half made, or one cleared for reclaiming."""
    if checkout.has_files or not checkout.folder.is_relative_to(settings.HOME.worktrees):
        return
    if checkout.state == CheckoutState.ABSENT:
        move_stray_folder_aside(checkout)
    contents.remove(checkout.project, checkout.folder)
    confinement.remove_leftovers(checkout)
    checkout.update(state=CheckoutState.ABSENT)


def move_stray_folder_aside(checkout: Checkout) -> None:
    """An editor or a file watcher may have recreated the folder. Rename it rather than lose it."""
    if checkout.folder.exists():
        checkout.folder.rename(f"{checkout.folder}-found-{secrets.token_hex(3)}")


def is_stray(checkout: Checkout) -> bool:
    """Whether a worktree exists that the row calls absent, as after restoring an older database."""
    is_absent = checkout.state == CheckoutState.ABSENT and bool(checkout.path)
    return is_absent and (checkout.folder / ".git").exists()


def adopt_stray(checkout: Checkout) -> None:
    """Take a stray worktree back into use. Call this under the checkout's lock."""
    if is_stray(checkout):
        checkout.advance_epoch()
        checkout.update(state=CheckoutState.NEEDS_SETUP, removal_error="")


def fill_disposable(checkout: Checkout, commit: str) -> list[str]:
    """Check out `commit` on a detached HEAD, for one use. Returns a sentence for each problem."""
    contents.register(checkout.project, checkout.folder, "--detach", commit)
    troubles = contents.fill(checkout.project, checkout.folder, is_whole=True)
    preparation.copy_included_files(checkout)
    return troubles


def delete_disposable(checkout: Checkout) -> None:
    if checkout.folder.exists():
        contents.remove(checkout.project, checkout.folder)
    confinement.remove_leftovers(checkout)
    with db.write():
        checkout.delete()
