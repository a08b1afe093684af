"""Makes sure that what lands is what was shown."""

from dataclasses import replace

from landing.models import LandingRequest, Shown
from landing.stacks import Work
from orchestrator.core import repository
from orchestrator.core.errors import Refusal
from worktrees import changes
from worktrees.bases import Base


def require_as_shown(shown: Shown, work: Work) -> None:
    """The same files on another base are another diff: it may undo or bring back other commits."""
    now = work.changes
    # After a squash and a sync the diff starts from a tree, for which a review has made a commit.
    is_same_start = (
        shown.base == work.start or repository.tree_of(work.base.folder, shown.base) == work.start
    )
    if shown.tree != now.tree or not is_same_start:
        raise _not_as_shown("The changes are no longer the ones that were shown.")
    checkout = work.stack.top.checkout
    if shown.head != now.head and changes.adds_to_history(checkout, shown.head, now.head):
        raise _not_as_shown("The task has made more commits.")


def after_waiting(request: LandingRequest, work: Work) -> Shown:
    """What a request stands for now. The base may have gained some of its commits meanwhile."""
    require_base_kept(request, work.base)
    is_same_commit = request.head == work.changes.head
    return replace(request.shown, base=work.start) if is_same_commit else request.shown


def require_base_kept(request: LandingRequest, base: Base) -> None:
    """A commit that the person has taken off the base since the request must not come back."""
    if count_commits(base, request.head) > request.commit_count:
        raise _not_as_shown(f"{request.base_branch} has lost commits that this would bring back.")


def count_commits(base: Base, head: str) -> int:
    """Those that would land with `head`."""
    tips = replace(base, stacked_on=None).tips
    return repository.count_commits(base.folder, head, "--not", *tips)


def _not_as_shown(cause: str) -> Refusal:
    return Refusal("tree_changed", f"{cause} Read the diff again.")
