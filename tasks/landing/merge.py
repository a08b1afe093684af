"""Lands a task's work on its base branch, by a merge commit or a squash.

The result is built off to the side, and its commit is stored before the base moves. So whether a
landing happened can always be read back from git, after a crash too.
"""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path

from orchestrator.core import commits, db, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from projects import inspection
from tasks import guards, transcript
from tasks.guards import Step
from tasks.landing import base_branch, checks, committing, leftovers, pull_requests, settling
from tasks.models import Landing, LandingState, Role, Task
from tasks.storage import reclaiming
from tasks.worktrees import access, bases, moves, snapshots
from tasks.worktrees.bases import Base

_SLOW_FAILURES = ("commit_failed", "git_failed")

Pins = tuple[str, str] | None


def merge_task(
    task: Task,
    *,
    tree: str = "",
    base: str = "",
    message: str = "",
    usual: str = "",
    pins: Pins = None,
    result: str = "",
) -> Landing:
    """`tree` and `base` name the diff that the person read; any other is refused.

    With `pins`, just that commit lands on just that tip, and nothing is committed on the way. With
    `result`, the base moves only to a commit with that tree. `usual` is a caller's own default
    for `message`.
    """
    require_local_landing(task)
    with access.between_turns(task):
        if not task.branch:
            raise checks.nothing_to_land()
        settling.settle_left_pending(task)
        guards.check(task, Step.LAND)
        idle_owner_of_base(task)
        pull_requests.call_off_auto_merge(task)  # from when its project landed that way
        with db.write():
            landing = task.landings.create(base_branch=task.base_branch)
        access.announce(task)
        with ExitStack() as held:  # the project's lock covers the clean-up too
            try:
                held.enter_context(settling.project_lock(task.project))
                owner = held.enter_context(_owner_held_idle(task))
                settling.require_clean(task.project)
                _prepare(landing, tree, base, (message, usual), pins, result)
                _move_base(landing, owner)
            except Exception as error:
                # A hook can fail or hang after the base has moved. Git knows which it was.
                if not settling.settle(landing, str(error)):
                    _report(landing, error, is_queued=bool(result))
                    raise
            else:
                unmoved = f"{task.base_branch} did not move, so nothing was merged."
                if not settling.settle(landing, unmoved):
                    raise Refusal("merge_failed", landing.error)
    reclaiming.after_landing(task)
    return landing


def _report(landing: Landing, error: Exception, *, is_queued: bool) -> None:
    if landing.state == LandingState.CLEANING:
        message = f"{error}\n{landing.cleanup_note}"
        raise Refusal("merge_failed", message, retryable=True) from error
    # Hooks take long, and the person may have left. The landing queue reports its own failures.
    if isinstance(error, Refusal) and error.code in _SLOW_FAILURES and not is_queued:
        transcript.add(landing.task, Role.NOTICE, f"Nothing was merged. {error.message}")


def require_local_landing(task: Task) -> None:
    if task.project.lands_by_pull_request:
        raise Refusal(
            "lands_by_pull_request", "This project lands by pull request. Open one instead."
        )


def idle_owner_of_base(task: Task) -> Task | None:
    """The task, if any, whose own branch is this one's base, so that landing changes its files."""
    owner = task.project.tasks.filter(branch=task.base_branch).first()
    if owner and owner.turns.live().exists():
        message = f"The agent of “{owner}” is working on {owner.branch}. Merge when it has done."
        raise Refusal("base_busy", message, retryable=True)
    return owner


@contextmanager
def _owner_held_idle(task: Task) -> Iterator[Task | None]:
    """Asks again, since the owner's turn may have begun during the wait for another merge."""
    owner = idle_owner_of_base(task)
    with access.between_turns(owner) if owner else nullcontext():
        yield owner


def rehearse(task: Task, base: Base, head: str) -> str:
    """A throwaway commit with the files that landing `head` now would give the base."""
    onto, tree = _result(task, base, head)
    return commits.bookkeeping(base.folder, tree, [onto, head], f"Merge {task.branch}")


def _prepare(
    landing: Landing, tree: str, start: str, messages: tuple[str, str], pins: Pins, result: str
) -> None:
    task = landing.task
    folder = task.project.folder
    checks.ensure_worktree(task)
    guards.check(task, Step.LAND, rows_only=True)  # a repair may have advanced its epoch
    work = checks.work_to_land(task, bases.of(task), tree, start)
    is_committed = work.tree == repository.tree_of(folder, work.head)
    if pins and (work.head != pins[0] or not is_committed):
        raise Refusal("tree_changed", "The task no longer holds the commit that was to land.")
    base_branch.require_idle(folder, task.base_branch)
    checks.require_allowed(task, work.head if is_committed else "", None)
    head = committing.commit_exactly(task, work.tree, *messages)
    base = bases.of(task)  # a hook may have taken minutes
    if pins and base.pin != pins[1]:
        raise Refusal("base_moved", f"{task.base_branch} has moved, so nothing was merged.")
    checks.require_allowed(task, head, base.pin)
    commit = _build(task, base, head, *messages)
    if result and result != repository.tree_of(folder, commit):
        raise Refusal("base_moved", f"{task.base_branch} has moved, so nothing was merged.")
    snapshots.keep(task, f"landed/{head}", head)
    landing.base_branch, landing.base_before = task.base_branch, base.local
    landing.tree, landing.head, landing.commit = work.tree, head, commit
    landing.additions, landing.deletions = work.additions, work.deletions
    if checkout := base_branch.checkout_of(folder, task.base_branch):
        landing.own_paths = leftovers.own_paths(checkout, base.local, commit)
        landing.checkout = str(checkout)
    with db.write(durable=True):
        landing.save()


def _move_base(landing: Landing, owner: Task | None) -> None:
    task, checkout = landing.task, Path(landing.checkout) if landing.checkout else None
    if owner:
        access.advance_epoch(owner)
    move = (landing.base_before, landing.commit)
    with moves.moving(owner, *move) if owner and checkout == owner.folder else nullcontext():
        base_branch.advance(task.project.folder, landing.base_branch, checkout, *move)
    if owner:
        news = f"“{task}” was merged into this task's branch."
        transcript.add(owner, Role.NOTICE, news, for_agent=True)


def _result(task: Task, base: Base, head: str) -> tuple[str, str]:
    """The commit to land on, and the merged tree."""
    onto = _with_upstream(task, base, head)
    return onto, _merged(task, base.for_merging(onto, head), head)


def _build(task: Task, base: Base, head: str, message: str, usual: str) -> str:
    onto, tree = _result(task, base, head)
    if task.project.squashes:
        if tree == repository.tree_of(base.folder, onto):
            raise Refusal("nothing_to_merge", f"{task.base_branch} already has all these changes.")
        return _commit(task, tree, [onto], committing.for_a_squash(task, message, usual))
    usual = usual or f"Merge branch '{task.branch}'\n\n{task.title}"
    return _commit(task, tree, [onto, head], committing.for_a_merge(task, message, usual))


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
    usual = f"Merge remote-tracking branch into {task.base_branch}"
    return _commit(task, tree, [base.local, shared], committing.for_a_merge(task, usual=usual))


def _merged(task: Task, ours: str, theirs: str) -> str:
    tree, conflicts = repository.merged_tree(task.project.folder, ours, theirs)
    if conflicts:
        raise Refusal(
            "merge_conflict",
            f"These files conflict with {task.base_branch}: {listing(conflicts)}. "
            "Nothing was merged. Sync to resolve them in the task's worktree.",
        )
    return tree


def _commit(task: Task, tree: str, parents: list[str], messages: Iterable[str]) -> str:
    return commits.commit_tree(
        task.folder, tree, parents, messages, hooks=inspection.hooks(task.project)
    )
