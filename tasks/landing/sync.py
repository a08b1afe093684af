"""Merges the base into a task's branch. A conflict stays in its worktree, to be resolved there."""

from orchestrator.core import commits, git, repository, trees
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from projects import inspection
from tasks import transcript
from tasks.landing import checks, committing, conflicts, radar
from tasks.models import Role, Task
from tasks.turns.actions import send_message
from tasks.worktrees import (
    access,
    bases,
    changes,
    checkout,
    checkpoints,
    moves,
    remote,
    repair,
    snapshots,
)
from tasks.worktrees.bases import Base
from tasks.worktrees.staging import Purpose

# Each sets aside a setting of the person's that is meant for their own merges.
_AS_WE_MERGE = (
    *("--ff", "--no-squash", "--commit", "--no-edit", "--no-autostash"),
    *("--no-rerere-autoupdate", "--no-verify-signatures"),
)


def sync(task: Task, message: str = "") -> list[str]:
    """Returns the files that conflict. If a sync is under way, this completes it.

    `message` is for the commit of pending work.
    """
    with access.between_turns(task):
        if not task.branch:
            raise Refusal(
                "not_started", "This task has no branch yet. It will start from the freshest base."
            )
        repair.ensure(task)
        checks.require_own_branch(task)
        checks.require_no_operation(task, but="merge")
        if is_under_way(task):
            _complete(task, message)
            return []
        if trouble := remote.fetch(task.project.folder, task.base_branch):
            transcript.add(
                task, Role.NOTICE, f"Using {task.base_branch} as it was last fetched.\n{trouble}"
            )
        return _merge_base_in(task, bases.of(task), message)


def _merge_base_in(task: Task, base: Base, message: str) -> list[str]:
    folder, hooks = task.folder, inspection.hooks(task.project)
    tip = base.to_catch_up_with
    if repository.is_ancestor(folder, tip, "HEAD"):
        return []
    access.advance_epoch(task)
    checkpoints.take(task, "Before a sync")
    committing.commit_pending(task, message)
    committing.remember(task, message)
    head = repository.resolve(folder, "HEAD") or ""
    message = commits.choose_message(
        folder, committing.for_a_merge(task, usual=_message(task)), hooks
    )
    if base.squashed and base.lacks_squash(head):
        # This one becomes history, so that from here on git itself knows what has landed.
        tip = commits.commit_tree(
            folder, f"{tip}^{{tree}}", [tip, base.squashed], [message], hooks=hooks
        )
    merged = repository.merged_tree(folder, head, tip)[0]
    moves.require_room(task, head, merged)
    with moves.moving(task, head, merged):
        merge = git.run(
            folder,
            "merge",
            *(*_AS_WE_MERGE, "-m", message, tip),
            config=hooks.config,
            timeout=git.SLOW_SECONDS,
            accept=(0, 1),
        )
        if not (conflicting := conflicts.paths(task)) and merge.status:
            said = f"The sync is not finished.\n{merge.errors or merge.text}".strip()
            raise Refusal("commit_failed", said)
    news = f"Synced with {task.base_branch}."
    if conflicting:
        news = f"Syncing with {task.base_branch} gave conflicts in {listing(conflicting)}."
    transcript.add(task, Role.NOTICE, news, for_agent=True)
    radar.request(task.project_id)
    return conflicting


def is_under_way(task: Task) -> bool:
    return bool(snapshots.merging(task))


def ask_agent(task: Task) -> None:
    _require_under_way(task)
    found = conflicts.current(task, changes.current(task))
    files = "\n".join(
        f"- {each.path}" + f" (no markers: {conflicts.describe(task, each)})" * each.needs_choice
        for each in found
    )
    choices = " Settle each file that has no markers with `git add` or `git rm`, and say why."
    send_message(
        task,
        f"A merge of {task.base_branch} into this branch is in progress, "
        f"with conflicts in:\n\n{files}\n\n"
        "Resolve them so that both sides' intent is kept, remove every conflict marker, and run "
        "the tests. Do not abort the merge." + choices * any(each.needs_choice for each in found),
    )


def abort(task: Task) -> None:
    """The files that the merge changed go back. Edits to any other stay."""
    with access.between_turns(task):
        _require_under_way(task)
        folder = task.folder
        merged, conflicting = repository.merged_tree(folder, "HEAD", snapshots.merging(task)[0])
        touched = {*trees.differences(folder, "HEAD", merged), *conflicting}
        with snapshots.taken(task, Purpose.CHECKPOINT) as now:
            edited = trees.differences(folder, now.tree, "HEAD")
            back = {path: edited[path].new for path in edited.keys() & touched}
            tree = trees.with_entries(folder, now.tree, back)
            moves.require_room(task, now.tree, tree)
            access.advance_epoch(task)
            undo = checkpoints.store(task, now, "Before aborting a sync")
            news = f"The sync was aborted. What had been resolved is kept, at {undo.commit[:8]}."
            transcript.add(task, Role.NOTICE, news, undo=undo, for_agent=True)
            moves.replace_files(task, now.tree, tree, now.index)
        git.run(folder, "reset", "--quiet", "--mixed", timeout=git.SLOW_SECONDS)
        checkpoints.take(task, "After aborting a sync")  # the radar goes by the last one
        radar.request(task.project_id)


def _complete(task: Task, message: str) -> None:
    if work := changes.current(task):
        conflicts.require_resolved(task, work)
    committing.commit_pending(task, message, usual=_message(task))
    transcript.add(task, Role.NOTICE, f"Synced with {task.base_branch}.", for_agent=True)
    radar.request(task.project_id)


def _require_under_way(task: Task) -> None:
    if not task.worktree_ready or not checkout.is_sound(task) or not is_under_way(task):
        raise Refusal("no_sync", "No sync is under way in this task.")


def _message(task: Task) -> str:
    return f"Merge branch '{task.base_branch}' into {task.branch}"
