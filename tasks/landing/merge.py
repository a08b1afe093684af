"""Lands a task's work on its base branch.

The merge is built off to the side, and its commit is stored before the base moves. So whether a
landing happened can always be read back from git, after a crash too.
"""

from contextlib import suppress
from pathlib import Path

from django.utils import timezone

from orchestrator.core import commits, db, events, git, locks, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from projects import inspection
from tasks import transcript
from tasks.events import TaskChanged, publish_worktree
from tasks.landing import base_branch, checks, leftovers
from tasks.models import Landing, LandingState, Role, Status, Task
from tasks.turns import cards, lifecycle
from tasks.worktrees import changes


def merge_task(task: Task, *, tree: str = "", base: str = "", message: str = "") -> Landing:
    """`tree` and `base` name the diff that the person read; any other is refused."""
    landing = _begin(task)
    try:
        busy = "Another task of this project is still being merged. Try again."
        with locks.hold(f"landing:{task.project.path}", wait=git.SLOW_SECONDS, busy=busy):
            _land(landing, tree, base, message)
    except Exception as error:
        # A hook can fail or hang after the base has moved. Git knows which it was.
        if not _settle(landing, str(error)):
            raise
    else:
        if not _settle(landing, "The base branch did not move."):
            raise Refusal(
                "merge_failed", f"{task.base_branch} did not move, so nothing was merged."
            )
    return landing


def settle_interrupted() -> None:
    """Call at the start of the web process, which is where landings run."""
    for landing in Landing.objects.filter(state=LandingState.PENDING):
        if not _settle(landing, "Orchestrator stopped before the merge had finished."):
            transcript.add(landing.task, Role.NOTICE, f"{landing.error} Nothing was merged.")


def _begin(task: Task) -> Landing:
    with db.write():
        task.refresh_from_db()
        lifecycle.require_idle(task)
        if task.landings.filter(state=LandingState.PENDING).exists():
            raise Refusal("already_merging", "This task is being merged already.", retryable=True)
        events.publish(TaskChanged(task.pk))
        return task.landings.create(base_branch=task.base_branch)


def _land(landing: Landing, tree: str, base: str, message: str) -> None:
    task = landing.task
    folder = task.project.folder
    work = changes.current(task)
    if work is None or not work.files:
        raise Refusal("nothing_to_merge", "This task has no changes to merge.")
    checks.require_shown(work, tree, base)
    checks.require_own_branch(task)
    checks.require_no_markers(folder, work)
    checks.require_no_nested_repository(folder, work)
    base_branch.require_idle(folder, task.base_branch)

    head = _commit_work(task, work.tree, message or task.title)
    base_tip = inspection.base_tip(task.project, task.base_branch)
    checks.require_shown(work, tree, repository.merge_base(folder, base_tip, head) or "none")
    commit = commits.commit_tree(
        task.folder,
        _merged_tree(task, base_tip, head),
        [base_tip, head],
        message or f"Merge branch '{task.branch}'\n\n{task.title}",
        hooks=repository.hooks_dir(folder),
    )
    landing.base_branch, landing.tree, landing.commit = task.base_branch, work.tree, commit
    landing.additions, landing.deletions = work.additions, work.deletions
    if checkout := base_branch.checkout_of(folder, task.base_branch):
        landing.checkout = str(checkout)
        landing.own_paths = leftovers.own_paths(checkout, base_tip, commit)
    with db.write(durable=True):
        landing.save()
    base_branch.advance(folder, task.base_branch, checkout, base_tip, commit)


def _commit_work(task: Task, tree: str, message: str) -> str:
    """The commit on the task's branch that holds exactly `tree`."""
    if repository.resolve(task.folder, "HEAD^{tree}") != tree:
        # The person's own copy of the hooks: the worktree may lack them, or the agent edit them.
        hooks = repository.hooks_dir(task.project.folder)
        commits.commit_everything(task.folder, message, hooks=hooks)
    head = repository.branch_tip(task.folder, task.branch) or ""
    if {repository.resolve(task.folder, f"{head}^{{tree}}"), changes.snapshot(task.folder)} != {
        tree
    }:
        raise Refusal(
            "tree_changed",
            "The files changed as they were being committed, probably by a hook. "
            "Read the diff again, then merge.",
        )
    return head


def _merged_tree(task: Task, base_tip: str, head: str) -> str:
    options = ("--write-tree", "-z", "--name-only", "--no-messages")
    result = git.run(task.project.folder, "merge-tree", *options, base_tip, head, accept=(0, 1))
    tree, *conflicts = result.fields
    if result.status:
        raise Refusal(
            "merge_conflict",
            f"These files conflict with {task.base_branch}: {listing(conflicts)}. "
            "Nothing was merged.",
        )
    return tree


def _settle(landing: Landing, error: str) -> bool:
    """Record whether the base now holds the landing's commit, and return that."""
    task = landing.task
    landed = bool(landing.commit) and _is_on_base(landing)
    if landing.checkout and not landed:
        _tidy_checkout(landing)
    landing.state, landing.error = (
        (LandingState.LANDED, "") if landed else (LandingState.FAILED, error)
    )
    with db.write(durable=True):
        landing.save()
        if landed:
            has_more_to_do = task.turns.live().exists() or task.queue.exists()
            status = Status.IN_PROGRESS if has_more_to_do else Status.DONE
            Task.objects.filter(pk=task.pk).update(
                status=status, merged_at=timezone.now(), resume_at=None
            )
            cards.withdraw_open(task)
            news = f"Merged into {landing.base_branch} as {landing.commit[:8]}."
            transcript.add(task, Role.NOTICE, news)
        events.publish(TaskChanged(task.pk))
        publish_worktree(task.pk)
    return landed


def _tidy_checkout(landing: Landing) -> None:
    checkout = Path(landing.checkout)
    with suppress(git.GitError):
        old = repository.resolve(checkout, f"{landing.commit}^")
        if old and old == repository.resolve(checkout, "HEAD"):
            leftovers.take_back(checkout, old, landing.commit, landing.own_paths)


def _is_on_base(landing: Landing) -> bool:
    ref = repository.branch_ref(landing.base_branch)
    try:
        return repository.is_ancestor(landing.task.project.folder, landing.commit, ref)
    except git.GitError:
        return False
