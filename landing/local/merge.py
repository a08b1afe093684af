"""Lands a task's work on its base branch, by a merge commit or a squash.

The result is built off to the side, and its commit is stored before the base moves. So whether a
landing happened can always be read back from git, after a crash too.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from landing import pull_requests, shown
from landing.local import base_branch, leftovers, recovery
from landing.models import Landing, LandingRequest, LandingState
from landing.stacks import Work
from orchestrator.core import commits, db, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from reviews import guard as review_guard
from tasks import idle, transcript
from tasks.models import Task
from worktrees import bases, committing, moves, snapshots
from worktrees.bases import Base
from worktrees.committing import CommitMessage


def merge(request: LandingRequest, work: Work, *, only_tree: str = "") -> None:
    """Move the base to a merge of the request's commit. With `only_tree`, only to those files."""
    task = work.stack.top
    pull_requests.call_off_auto_merge(task)  # from when its project landed that way
    with db.write():
        landing = task.landings.create(base_branch=request.base_branch)
        task.checkout.announce()
    with ExitStack() as held:  # the project's lock covers the clean-up too
        try:
            held.enter_context(recovery.project_lock(task.project))
            owner = held.enter_context(_owner_held_idle(task))
            recovery.require_clean(task.project)
            _build_and_store(landing, request, work, only_tree)
            _move_base(landing, owner)
        except Exception as error:
            # A hook can fail or hang after the base has moved. Git knows which it was.
            if recovery.settle(landing, str(error)):
                return
            if landing.state == LandingState.CLEANING:
                message = f"{error}\n{landing.cleanup_note}"
                raise Refusal("merge_failed", message, retryable=True) from error
            raise
        if not recovery.settle(
            landing, f"{landing.base_branch} did not move, so nothing was merged."
        ):
            raise Refusal("merge_failed", landing.error)


def _build_and_store(landing: Landing, request: LandingRequest, work: Work, only_tree: str) -> None:
    task, head, folder = landing.task, request.head, work.base.folder
    base_branch.require_idle(folder, landing.base_branch)
    base = bases.read_base(task.checkout)  # a hook or another merge may have taken minutes
    if base.tips != work.base.tips:
        shown.require_base_kept(request, base)
    review_guard.require_accepted_head(task, head, base.pin, request.submission)
    commit = _build(request, work, base)
    if only_tree and only_tree != repository.tree_of(folder, commit):
        raise Refusal("base_moved", f"{landing.base_branch} has moved, so nothing was merged.")
    snapshots.keep_commit(task.checkout, f"landed/{head}", head)
    landing.base_before, landing.tree, landing.head = base.local, request.tree, head
    landing.additions, landing.deletions = work.changes.additions, work.changes.deletions
    if checkout := base_branch.checkout_of(folder, landing.base_branch):
        landing.own_paths = leftovers.own_paths(checkout, base.local, commit)
        landing.persons_checkout = str(checkout)
    landing.commit = commit
    with db.write(durable=True):
        landing.save()


def require_base_idle(task: Task) -> None:
    idle_owner_of_base(task)
    base_branch.require_idle(task.project.folder, task.checkout.base_branch)


def idle_owner_of_base(task: Task) -> Task | None:
    """The task, if any, whose own branch is this one's base, so that landing changes its files."""
    owner = task.project.tasks.filter(checkout__branch=task.checkout.base_branch).first()
    if owner and owner.turns.live().exists():
        message = (
            f"The agent of “{owner}” is working on {owner.checkout.branch}. Merge when it has done."
        )
        raise Refusal("base_busy", message, retryable=True)
    return owner


@contextmanager
def _owner_held_idle(task: Task) -> Iterator[Task | None]:
    """Asks again, since the owner's turn may have begun during the wait for another merge."""
    owner = idle_owner_of_base(task)
    with idle.between_turns(owner) if owner else nullcontext():
        yield owner


def rehearse(task: Task, base: Base, head: str) -> str:
    """A throwaway commit with the files that landing `head` now would give the base."""
    onto, tree = _result(task, base, head)
    return commits.internal(base.folder, tree, [onto, head], f"Merge {task.checkout.branch}")


def _move_base(landing: Landing, owner: Task | None) -> None:
    task = landing.task
    checkout = Path(landing.persons_checkout) if landing.persons_checkout else None
    if owner:
        owner.checkout.advance_epoch()
    move = (landing.base_before, landing.commit)
    is_owners = owner and checkout == owner.checkout.folder
    with moves.moving(owner.checkout, *move) if owner and is_owners else nullcontext():
        base_branch.advance(task.project.folder, landing.base_branch, checkout, *move)
    if owner:
        news = f"“{task}” was merged into this task's branch."
        transcript.notice(owner, news, for_agent=True)


def _result(task: Task, base: Base, head: str) -> tuple[str, str]:
    """The commit to land on, and the merged tree."""
    onto = _with_upstream(task, base, head)
    return onto, _merged(task, base.for_merging(onto, head), head)


def _build(request: LandingRequest, work: Work, base: Base) -> str:
    task, given, of_chain = work.stack.top, request.message, work.stack.chain_message
    onto, tree = _result(task, base, request.head)
    if task.project.squashes:
        if tree == repository.tree_of(base.folder, onto):
            raise Refusal("nothing_to_merge", f"{base.branch} already has all these changes.")
        message = CommitMessage(given, of_chain or task.title)
        return _commit(task, tree, [onto], committing.for_a_squash(task.checkout, message))
    usual = of_chain or f"Merge branch '{task.checkout.branch}'\n\n{task.title}"
    offered = committing.for_a_merge(task.checkout, CommitMessage(given, usual))
    return _commit(task, tree, [onto, request.head], offered)


def _with_upstream(task: Task, base: Base, head: str) -> str:
    """The local base, with the remote's commits that the task builds on. No squash eats those."""
    shared = base.upstream and repository.merge_base(base.folder, base.upstream, head)
    if not shared or repository.is_ancestor(base.folder, shared, base.local):
        return base.local
    if repository.is_ancestor(base.folder, base.local, shared):
        return shared
    if not task.project.squashes:
        return base.local
    tree = _merged(task, base.local, shared)
    usual = f"Merge remote-tracking branch into {task.checkout.base_branch}"
    offered = committing.for_a_merge(task.checkout, CommitMessage("", usual))
    return _commit(task, tree, [base.local, shared], offered)


def _merged(task: Task, ours: str, theirs: str) -> str:
    tree, conflicts = repository.merged_tree(task.project.folder, ours, theirs)
    if conflicts:
        raise Refusal(
            "merge_conflict",
            f"These files conflict with {task.checkout.base_branch}: {listing(conflicts)}. "
            "Nothing was merged. Sync to resolve them in the task's worktree.",
        )
    return tree


def _commit(task: Task, tree: str, parents: list[str], messages: Iterable[str]) -> str:
    return commits.commit_tree(
        task.checkout.folder, tree, parents, messages, hooks=committing.hooks_of(task.checkout)
    )
