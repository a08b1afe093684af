"""Merges the base into a task's branch. A conflict stays in its worktree, to be resolved there."""

from orchestrator.core import commits, git, repository
from orchestrator.core.errors import Refusal
from orchestrator.core.text import listing
from projects import inspection
from tasks import transcript
from tasks.landing import checks, committing, radar
from tasks.models import Role, Task
from tasks.turns.actions import send_message
from tasks.worktrees import access, bases, changes, checkout, checkpoints, remote, repair, snapshots
from tasks.worktrees.bases import Base


def sync(task: Task) -> list[str]:
    """Returns the files that conflict. If a sync is under way, this completes it."""
    with access.between_turns(task):
        if not task.branch:
            raise Refusal(
                "not_started", "This task has no branch yet. It will start from the freshest base."
            )
        repair.ensure(task)
        checks.require_own_branch(task)
        checks.require_no_operation(task, but="merge")
        if is_under_way(task):
            _complete(task)
            return []
        if trouble := remote.fetch(task.project.folder, task.base_branch):
            transcript.add(
                task, Role.NOTICE, f"Using {task.base_branch} as it was last fetched.\n{trouble}"
            )
        return merge_base_in(task, bases.of(task))


def merge_base_in(task: Task, base: Base) -> list[str]:
    """Call it between turns."""
    folder, hooks = task.folder, inspection.hooks(task.project)
    tip = base.to_catch_up_with
    if repository.is_ancestor(folder, tip, "HEAD"):
        return []
    access.advance_epoch(task)
    checkpoints.take(task, "Before a sync")
    committing.commit_pending(task, task.title)
    head, message = repository.resolve(folder, "HEAD") or "", _message(task)
    if base.squashed and base.lacks_squash(head):
        # This one becomes history, so that from here on git itself knows what has landed.
        tip = commits.commit_tree(
            folder, f"{tip}^{{tree}}", [tip, base.squashed], message, hooks=hooks
        )
    changes.require_room(folder, head, repository.merged_tree(folder, head, tip)[0])
    merge = git.run(
        folder,
        "merge",
        *("--ff", "--no-squash", "--commit", "--no-edit", "--no-autostash", "-m", message, tip),
        config={"core.hooksPath": str(hooks)},
        timeout=git.SLOW_SECONDS,
        accept=(0, 1),
    )
    if merge.status and not conflicts(task):
        raise Refusal(
            "commit_failed", f"The sync is not finished.\n{merge.errors or merge.text}".strip()
        )
    news = f"Synced with {task.base_branch}."
    if conflicting := conflicts(task):
        news = f"Syncing with {task.base_branch} gave conflicts in {listing(conflicting)}."
    transcript.add(task, Role.NOTICE, news, for_agent=True)
    radar.request(task.project_id)
    return conflicting


def is_under_way(task: Task) -> bool:
    return bool(snapshots.merging(task))


def conflicts(task: Task) -> list[str]:
    entries = git.run(task.folder, "ls-files", "-z", "--unmerged").fields
    return list(dict.fromkeys(entry.partition("\t")[2] for entry in entries))


def ask_agent(task: Task) -> None:
    _require_under_way(task)
    files = "\n".join(f"- {path}" for path in conflicts(task))
    send_message(
        task,
        f"A merge of {task.base_branch} into this branch is in progress, "
        f"with conflicts in:\n\n{files}\n\n"
        "Resolve them so that both sides' intent is kept, remove every conflict marker, and run "
        "the tests. Do not abort the merge.",
    )


def abort(task: Task) -> None:
    with access.between_turns(task):
        _require_under_way(task)
        saved = checkpoints.take(task, "Before aborting a sync")
        git.run(task.folder, "reset", "--hard", "--no-recurse-submodules", timeout=git.SLOW_SECONDS)
        checkpoints.take(task, "After aborting a sync")  # the radar goes by the last one
        radar.request(task.project_id)
        news = f"The sync was aborted. What had been resolved is kept, at {saved.commit[:8]}."
        transcript.add(task, Role.NOTICE, news, for_agent=True)


def _complete(task: Task) -> None:
    if work := changes.current(task):
        checks.require_no_markers(task.folder, work)
    committing.commit_pending(task, _message(task))
    transcript.add(task, Role.NOTICE, f"Synced with {task.base_branch}.", for_agent=True)
    radar.request(task.project_id)


def _require_under_way(task: Task) -> None:
    if not task.worktree_ready or not checkout.is_sound(task) or not is_under_way(task):
        raise Refusal("no_sync", "No sync is under way in this task.")


def _message(task: Task) -> str:
    return f"Merge branch '{task.base_branch}' into {task.branch}"
